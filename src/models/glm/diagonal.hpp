#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// The Hessian as it would be if the columns, centred on their curvature-weighted means, were
/// uncorrelated. It needs one pass and a few vectors, so it serves any number of coefficients.
class Diagonal {
 public:
  /// With several outputs, all share the mean of their curvatures.
  Diagonal(Problem& problem, ConstSpan theta);

  /// v <- H⁻¹ v among the coefficients that are not `fixed`, and zero for those that are.
  void solve(Span v, const Flags& fixed) const;
  /// √(vᵀH⁻¹v), likewise.
  double inverse_length(ConstSpan v, const Flags& fixed) const;
  /// The multiple of H⁻¹ that best takes a change of the gradient to the move that made it.
  double fitting_scale(ConstSpan move, ConstSpan change, const Flags& fixed, Span scratch) const;

  /// From independent normal draws to a vector whose covariance is H. For one output.
  void spread(Span draws, const Flags& fixed) const;
  /// The diagonal of H⁻¹, or more if some coefficients are fixed. For one output.
  Vector inverse_diagonal() const;

  double row_curvature() const { return row_curvature_; }
  /// Of the rows alone, for a coefficient.
  double curvature(std::size_t index) const { return curvatures_[place_of(index)]; }
  double mean(std::size_t index) const { return means_[place_of(index)]; }

 private:
  // A division takes longer than the rest of most loops that ask.
  std::size_t place_of(std::size_t index) const {
    return index < means_.size() ? index : index % means_.size();
  }

  double row_curvature_ = 0;
  Vector means_;
  Vector curvatures_;
  Vector inverses_;
};

}  // namespace thalweg::glm
