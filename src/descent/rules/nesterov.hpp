#pragma once
#include <algorithm>
#include <numeric>

#include "descent/rules/heavy_ball.hpp"

namespace thalweg {

/// Nesterov's accelerated gradient, with x as the look-ahead point (Sutskever and others, 2013):
///   v <- momentum * v - rate * gradient,   x <- x + momentum * v - rate * gradient.
/// It restarts from rest when v points uphill (O'Donoghue and Candès, 2015).
/// On a convex quadratic with top curvature L, stable for rate < 2 (1 + momentum) / ((1 + 2 momentum) L).
template <class T>
class Nesterov final : public HeavyBall<T> {
 public:
  Nesterov(std::size_t size, const Options& options) : HeavyBall<T>(size, options) {
    step_.look_ahead = true;
  }

  // Not on a quick swing, where the push is as long as v: restarting those would lower the rate limit.
  void restart_if_uphill(std::span<const T> gradient) override {
    const auto inner = [](std::span<const T> a, std::span<const T> b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    if (inner(gradient, velocity_) <= 0) return;
    const double push = step_.rate * step_.rate * inner(gradient, gradient);
    if (4 * push < inner(velocity_, velocity_)) std::fill(velocity_.begin(), velocity_.end(), T{0});
  }

 private:
  using HeavyBall<T>::step_;
  using HeavyBall<T>::velocity_;
};

}  // namespace thalweg
