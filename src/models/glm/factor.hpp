#pragma once
#include "models/glm/hessian.hpp"

namespace thalweg::glm {

/// A Hessian, factored. Its vectors have an entry for every coefficient, zero for those it does not cover.
class Factor {
 public:
  /// What becomes of a singular Hessian: it gets a little more curvature, or its suspects are left out as
  /// they are met, and `solve` gives them zero. A root's cannot be left out.
  enum class Suspects { stiffened, left_out };

  /// Never fails: a singular Hessian has `suspects`.
  Factor(const Problem& problem, const Hessian& hessian, Suspects treatment = Suspects::stiffened);

  /// v <- H⁻¹ v
  void solve(Span v);
  /// vᵀ H⁻¹ v, as a sum of squares, which does not cancel. It spoils v.
  double inverse_form(Span v);
  const Vector& diagonal() const { return diagonal_; }
  /// Worked out when first asked for.
  const Vector& inverse_diagonal();
  /// Σⱼ Hⱼⱼ (H⁻¹)ⱼⱼ, which is near the condition number of H scaled to a unit diagonal.
  double inflation();
  double row_curvature() const { return row_curvature_; }
  bool from_root() const { return from_root_; }

  /// Coefficients whose columns the factor cannot tell from a sum of earlier ones. Rising.
  const Indices& suspects() const { return suspects_; }
  /// The least share of a diagonal entry that the earlier columns leave unexplained. Zero if there
  /// are suspects, unless they are left out.
  double least_pivot() const { return least_pivot_; }

 private:
  /// Leaves L⁻¹ v in `scratch_` for the others, and in v for the levels.
  void half_solve(Span v);
  void factor_lower(const Hessian& hessian);
  void factor_without_suspects(const Problem& problem, const Hessian& hessian);
  double pivot_floor(const Problem& problem, std::size_t index) const;
  void find_suspects(const Problem& problem);

  Slots slots_;
  Matrix lower_;        ///< Of the others, once the levels are eliminated.
  Matrix across_;       ///< Each row divided by the root of its level's curvature.
  Vector level_roots_;  ///< Those roots; infinite for a level with no rows.
  Vector diagonal_;
  Vector inverse_diagonal_;
  Vector scratch_;
  Indices suspects_;
  double least_pivot_ = 1;
  double row_curvature_;
  bool from_root_;
};

}  // namespace thalweg::glm
