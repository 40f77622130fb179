#pragma once
#include <cstddef>
#include <vector>

#include <thalweg/descent/bounds.hpp>
#include <thalweg/descent/residual_problem.hpp>

namespace thalweg {

/// The linear model of the residuals at one point, and the step v that minimises ‖r + Jv‖² + λ vᵀDv within
/// the bounds. It works from JᵀJ until that loses too many digits, and from the triangle of J = QR after.
class DampedSystem {
 public:
  /// Borrows all three. Call `forget` whenever the point or the problem changes.
  DampedSystem(ResidualProblem& problem, ConstSpan point, const Bounds& bounds);

  void forget() { linearized_ = folded_ = false; }
  /// Does nothing if the model is up to date. All that follows needs it.
  void linearize();

  double loss() const { return loss_; }
  const Matrix& gram() const { return gram_; }
  ConstSpan slope() const { return slope_; }
  std::size_t passes() const { return passes_; }

  /// False if the damping is too small to give a step.
  bool solve(double damping, ConstSpan metric, Span step);
  /// b <- -(JᵀJ + λD)⁻¹ b, for the parameters that the last `solve` left free, and zero for the rest.
  void solve_again(Span b) const;
  /// ‖r‖² - ‖r + Jv‖²
  double promised_fall(ConstSpan step) const;

 private:
  bool solve_by_gram(double damping, ConstSpan metric, Span step);
  bool solve_by_triangle(double damping, ConstSpan metric, Span step);
  void fold_free_columns(ConstSpan step);
  bool has_weak_pivot() const;
  bool pin_at_bounds(Span step);

  ResidualProblem& problem_;
  ConstSpan point_;
  const Bounds& bounds_;
  double loss_ = not_a_number;
  Matrix gram_;
  Vector slope_;
  Matrix factor_;             ///< L, where LLᵀ = JᵀJ + λD, with unit rows for pinned parameters.
  std::vector<char> pinned_;  ///< Parameters whose step is already decided.
  Vector work_;
  TriangularFactor triangle_;  ///< Of [J r].
  TriangularFactor damped_;
  Matrix free_columns_;
  bool linearized_ = false;
  bool folded_ = false;
  bool needs_triangle_ = false;
  std::size_t passes_ = 0;
};

}  // namespace thalweg
