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
  /// The multiple of H⁻¹ that best takes a change of the gradient to the move that made it.
  double fitting_scale(ConstSpan move, ConstSpan change, const Flags& fixed, Span scratch) const;

  double row_curvature() const { return row_curvature_; }
  /// Of the rows alone, for a coefficient.
  double curvature(std::size_t index) const { return curvatures_[index % curvatures_.size()]; }
  double mean(std::size_t index) const { return means_[index % means_.size()]; }

 private:
  double row_curvature_ = 0;
  Vector means_;
  Vector curvatures_;
  Vector inverses_;
};

struct LinearSolve {
  Vector solution;
  bool finished = false;
  std::size_t products = 0;
};

/// Solves H x = b by conjugate gradients, for the Hessian at θ among the coefficients that are not
/// `fixed`. It finishes when the residual has shrunk by `tolerance`, or to `noise`, and gives up after
/// a few hundred products.
LinearSolve solve_with_hessian(Problem& problem, ConstSpan theta, const Diagonal& diagonal,
                               const Flags& fixed, Vector b, double tolerance, double noise);

}  // namespace thalweg::glm
