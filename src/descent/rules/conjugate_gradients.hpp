#pragma once
#include "descent/search_stepper.hpp"

namespace thalweg {

/// Nonlinear conjugate gradients (Polak and Ribière, 1969), which restart when b would be negative:
///   d <- -g + b d,   b = max(0, g·(g - g_old) / g_old·g_old).
class ConjugateGradients final : public SearchStepper {
 public:
  ConjugateGradients(Sampler& sampler, const Sample& from)
      : SearchStepper(sampler, from, 0.1), move_(from.size()), change_(from.size()), kept_(from.size()) {}

 private:
  double aim() override {
    const double length = norm(here_.gradient);
    if (length == 0) return infinity;
    // d is kept apart from `direction_`, which is d at unit length so that no product overflows.
    scale(kept_, share_);
    add_scaled(kept_, -1, here_.gradient);
    if (!(dot(kept_, here_.gradient) < -1e-3 * length * length)) {
      for (std::size_t i = 0; i < kept_.size(); ++i) kept_[i] = -here_.gradient[i];
    }
    const double size = norm(kept_);
    for (std::size_t i = 0; i < kept_.size(); ++i) direction_[i] = kept_[i] / size;
    return norm(move_);
  }

  void learn() override {
    last_pair(0, move_, change_);
    const double share = dot(here_.gradient, change_) / dot(there_.gradient, there_.gradient);
    share_ = share > 0 && share < infinity ? share : 0;
  }

  Vector move_;
  Vector change_;
  Vector kept_;
  double share_ = 0;
};

}  // namespace thalweg
