#pragma once
#include <thalweg/descent/bounds.hpp>
#include <thalweg/models/curve_fit.hpp>

#include "models/curve/differences.hpp"
#include "models/curve/row_residuals.hpp"

namespace thalweg::curve {

/// A caller's function, which gives all its rows at once. It borrows the function and the bounds.
///
/// Calls are what cost. So without a Jacobian, a run begins on forward differences. Once its steps are short,
/// they are made central, and the Σ r∇²r that the check needs anyway carries them over the last steps.
class FunctionResiduals final : public RowResiduals {
 public:
  FunctionResiduals(const CurveFunction& function, std::size_t size, const Bounds& bounds);

  double rank_tolerance() const override;
  double precision() const override { return differences_.precision; }
  void allow_rough_slopes() override;
  bool end_rough_slopes() override;
  bool discover_rounding(ConstSpan x) override;
  bool heed_faint_differences(bool heed) override;
  bool heeds_faint_differences() const override { return heeds_faint_; }
  const Curvature* curvature_at(ConstSpan x) override;

  /// The first parameter whose column in the caller's Jacobian disagrees with the values, or `size()`.
  std::size_t first_wrong_column(ConstSpan x);
  /// Whether a new call at x gives the loss that an earlier one gave.
  bool repeats(ConstSpan x, double loss);
  std::size_t calls() const { return differences_.calls(); }

 private:
  bool prepare(Need need, ConstSpan x, ConstSpan direction, Grade grade) override;
  void fill(Need need, std::size_t part, std::size_t first, MatrixView<double> slopes, Span last) override;

  ConstSpan values_at(ConstSpan x);
  void update_slopes(ConstSpan x, Grade grade);
  void move_centre_to(ConstSpan x);
  void take_column(std::size_t j, Grade grade);
  void complete_columns();
  bool is_within_reach(ConstSpan x) const;
  bool carry_slopes_to(ConstSpan x);
  bool measure_curvature();
  bool update_bends(ConstSpan direction);
  void take_linear_part(Span change, ConstSpan x) const;
  double magnitude() const;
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
  Curvature curvature_;
  bool has_curvature_ = false;
  Vector agreed_point_;  ///< Where the values were last seen to agree with the given Jacobian.
  Vector probe_;
  ConstSpan last_;  ///< What the pass under way reads beside the slopes.
};

}  // namespace thalweg::curve
