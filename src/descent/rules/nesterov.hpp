#pragma once
#include <algorithm>
#include <numeric>
#include <vector>

#include <thalweg/descent/rate_rule.hpp>

#include "descent/rules/update_kernel.hpp"

namespace thalweg {

/// Nesterov's accelerated gradient, with x as the look-ahead point (Sutskever and others, 2013):
///   v <- momentum * v - rate * gradient,   x <- x + momentum * v - rate * gradient.
/// It restarts from rest when v points uphill (O'Donoghue and Candès, 2015).
/// On a convex quadratic with top curvature L, stable for rate < 2 (1 + momentum) / ((1 + 2 momentum) L).
template <class T>
class Nesterov final : public RateRule<T> {
 public:
  Nesterov(std::size_t size, const Options& options)
      : weight_decay_(options.weight_decay),
        step_{.momentum = options.momentum.value_or(default_momentum), .look_ahead = true},
        velocity_(size) {}

  // Not on a quick swing, where the push is as long as v: restarting those would lower the rate limit.
  void restart_if_uphill(std::span<const T> gradient) override {
    const auto inner = [](std::span<const T> a, std::span<const T> b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    if (inner(gradient, velocity_) <= 0) return;
    const double push = step_.rate * step_.rate * inner(gradient, gradient);
    if (4 * push < inner(velocity_, velocity_)) std::fill(velocity_.begin(), velocity_.end(), T{0});
  }
  void begin_step(double rate) override {
    step_.rate = rate;
    step_.shrink = 1 - rate * weight_decay_;
  }
  void move(std::span<T> x, std::span<const T> gradient, std::size_t offset) override {
    update_kernels<T>().momentum(step_, x, gradient.data(), velocity_.data() + offset);
  }

 private:
  double weight_decay_;
  Update step_;
  std::vector<T> velocity_;
};

}  // namespace thalweg
