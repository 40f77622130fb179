#pragma once
#include <thalweg/descent/rate_rule.hpp>

#include "descent/rules/update_kernel.hpp"

namespace thalweg {

/// Gradient descent (Cauchy, 1847):  x <- x - rate * gradient.
/// On a convex quadratic with top curvature L, stable for rate < 2 / L.
template <class T>
class GradientDescent final : public RateRule<T> {
 public:
  GradientDescent(std::size_t /*size*/, const Options& options) : weight_decay_(options.weight_decay) {}

  void begin_step(double rate) override { step_ = {.rate = rate, .shrink = 1 - rate * weight_decay_}; }
  void move(std::span<T> x, std::span<const T> gradient, std::size_t /*offset*/) override {
    update_kernels<T>().plain(step_, x, gradient.data());
  }

 private:
  double weight_decay_;
  Update step_;
};

}  // namespace thalweg
