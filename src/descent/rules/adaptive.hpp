#pragma once
#include "descent/rate_stepper.hpp"

namespace thalweg {

/// Gradient descent with no rate to choose (Malitsky and Mishchenko, 2024). With L = ‖Δg‖ / ‖Δx‖:
///   a' = min(sqrt(2/3 + θ) a,  a / sqrt(max(2 a² L² - 1, 0))),   θ' = a' / a,   and at first θ = 1/3.
class Adaptive final : public RateStepper {
 public:
  Adaptive(Sampler& sampler, const Sample& from, const Options& options)
      : RateStepper(sampler, from, options, first_rate(sampler, from), true) {}

 private:
  // So small that the first step only measures L. The rate then grows by itself.
  static double first_rate(const Sampler& sampler, const Sample& from) {
    const double length = norm(from.x) > 0 ? norm(from.x) : sampler.unit(0);
    const double rate = 1e-4 * length / norm(from.gradient);
    return std::isnormal(rate) ? rate : 1;
  }

  void adapt() override {
    const double reach = rate_ * secant_curvature(there_, here_);
    growth_ = std::min(std::sqrt(2.0 / 3 + growth_), 1 / std::sqrt(std::max(2 * reach * reach - 1, 0.0)));
    rate_ = std::min(rate_ * growth_, std::numeric_limits<double>::max());
  }

  double growth_ = 1.0 / 3;
};

}  // namespace thalweg
