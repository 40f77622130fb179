#pragma once
#include <algorithm>
#include <cmath>
#include <numbers>

#include <thalweg/descent/bounds.hpp>
#include <thalweg/models/curve_fit.hpp>

#include "models/curve/differences.hpp"
#include "models/curve/row_residuals.hpp"

namespace thalweg::curve {

/// A caller's function, which gives all its rows at once. It borrows the function and the bounds.
///
/// Calls are what cost. So without a Jacobian, a run begins on forward differences. Once its steps are short,
/// they are made central, and the Σ r∇²r that the check needs anyway carries them over the last steps, and
/// makes those Newton's. Parameters that turn out to be linear take fewer calls in each of these stages.
class FunctionResiduals final : public RowResiduals {
 public:
  FunctionResiduals(const CurveFunction& function, std::size_t size, const Bounds& bounds);

  double linearize(ConstSpan x, Matrix& gram, Span slope) override;
  double rank_tolerance() const override;
  double precision() const override { return differences_.precision; }
  void allow_rough_slopes() override;
  bool end_rough_slopes() override;
  bool discover_rounding(ConstSpan x) override;
  bool heed_faint_differences(bool heed) override;
  bool heeds_faint_differences() const override { return heeds_faint_; }
  bool seems_linear() const override { return !function_.jacobian && curved_count() == 0; }
  const Curvature* curvature_at(ConstSpan x) override;

  /// The first parameter whose column in the caller's Jacobian disagrees with the values, or `size()`.
  std::size_t first_wrong_column(ConstSpan x);
  /// Whether a new call at x gives the loss that an earlier one gave.
  bool repeats(ConstSpan x, double loss);
  std::size_t calls() const { return differences_.calls(); }

 private:
  /// A step is short if it moves the residuals by less than this share of their norm.
  static constexpr double short_step = 1e-3;

  /// The values are Σ xⱼJⱼ over the parameters that are not curved.
  enum class Role : char {
    curved,
    factor,
    offset,  ///< A factor whose column is the same in every row.
  };

  bool prepare(Need need, ConstSpan x, ConstSpan direction, Grade grade) override;
  void fill(Need need, std::size_t part, std::size_t first, MatrixView<double> slopes, Span last) override;

  ConstSpan values_at(ConstSpan x);
  void update_slopes(ConstSpan x, Grade grade);
  void take_slopes();
  void take_slopes_and_learn(ConstSpan x);
  void move_centre_to(ConstSpan x);
  void take_column(std::size_t j, Grade grade);
  void complete_columns();
  bool update_bends(ConstSpan direction);
  void take_linear_part(Span change, ConstSpan x) const;
  double magnitude() const;

  // function_curvature.cpp
  bool is_within_reach(ConstSpan x) const;
  bool steps_within_reach(const Matrix& gram, ConstSpan slope, double loss) const;
  bool may_carry_to(ConstSpan x) const;
  bool carry_slopes_to(ConstSpan x);
  bool measure_curvature();
  void measure_pairs(const std::vector<Role>& roles, bool curved);
  Indices movable() const;

  // linear_terms.cpp
  std::size_t curved_count() const { return std::ranges::count(roles_, Role::curved); }
  Vector nearest_in_span(ConstSpan values) const;
  void find_linear_terms();
  void take_terms_but(std::size_t left, Span rest) const;
  bool terms_add_up();
  void confirm_linear_terms();
  void give_up_linear_terms();
  bool take_straight_column(std::size_t j);
  std::size_t largest_factor() const;
  void take_long_columns();
  void take_rough_columns();
  Span probe_factors();
  bool bound_linear_pairs();

  // given_jacobian.cpp
  double noise_along(ConstSpan x, double share);
  bool measure_beside_jacobian();

  const CurveFunction& function_;
  const Bounds& bounds_;
  /// A row for each parameter, and then the five that the spans share, to allocate but once.
  Matrix slopes_;
  Differences differences_;  ///< Its point is the centre, where the slopes were taken.
  Span residuals_;           ///< At the centre.
  Span other_values_, work_;
  Vector other_point_;
  Vector slopes_point_;  ///< The centre, or where the slopes have been carried.
  Grade grade_ = Grade::rough;
  bool rough_allowed_ = false;
  bool heeds_faint_ = false;
  std::size_t jacobians_ = 0;  ///< In this run.
  std::vector<Role> roles_;
  Curvature curvature_;
  Vector offsets_;  ///< Over which its diagonal was taken.
  bool has_curvature_ = false;
  CurvatureGuess guess_;
  Vector agreed_point_;  ///< Where the values were last seen to agree with the given Jacobian.
  Vector probe_;
  ConstSpan last_;  ///< What the pass under way reads beside the slopes.
};

/// Between 1 and 2, and far from equal for near j, so that no symmetry cancels moves in these proportions.
inline double irregular(std::size_t j) {
  return 1 + std::fmod(static_cast<double>(j) * std::numbers::phi, 1.0);
}

}  // namespace thalweg::curve
