#pragma once
#include "descent/sampler.hpp"

namespace thalweg {

/// The same loss, with the parameters that a direction changes most in logarithms: x = x₀ exp(v - 1).
/// A floor such as a·exp(b) = 1 bends away from every line in a and b, but is straight in log a and b.
class Logarithms {
 public:
  /// Borrows the sampler.
  Logarithms(Sampler& sampler, ConstSpan origin, ConstSpan direction);
  Logarithms(const Logarithms&) = delete;
  Logarithms& operator=(const Logarithms&) = delete;
  Logarithms(Logarithms&&) = delete;
  Logarithms& operator=(Logarithms&&) = delete;
  ~Logarithms() = default;

  const Objective& objective() const { return objective_; }
  /// The origin, in the new parameters.
  ConstSpan start() const { return start_; }
  /// The parameters x for v.
  Span plain(ConstSpan v);

 private:
  Vector factors_;  ///< x₀, or zero for a parameter that stays as it is.
  Vector start_;
  Vector x_;
  Objective objective_;
};

}  // namespace thalweg
