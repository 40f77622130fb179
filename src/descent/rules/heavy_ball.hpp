#pragma once
#include <vector>

#include <thalweg/descent/rate_rule.hpp>

#include "descent/rules/update_kernel.hpp"

namespace thalweg {

/// Heavy-ball momentum (Polyak, 1964), starting from rest:
///   v <- momentum * v - rate * gradient,   x <- x + v.
/// On a convex quadratic with top curvature L, stable for rate < 2 (1 + momentum) / L.
template <class T>
class HeavyBall : public RateRule<T> {
 public:
  HeavyBall(std::size_t size, const Options& options)
      : weight_decay_(options.weight_decay),
        step_{.momentum = options.momentum.value_or(default_momentum)},
        velocity_(size) {}

  void begin_step(double rate) override {
    step_.rate = rate;
    step_.shrink = 1 - rate * weight_decay_;
  }
  void move(std::span<T> x, std::span<const T> gradient, std::size_t offset) override {
    update_kernels<T>().momentum(step_, x, gradient.data(), velocity_.data() + offset);
  }

 protected:
  double weight_decay_;
  Update step_;
  std::vector<T> velocity_;
};

}  // namespace thalweg
