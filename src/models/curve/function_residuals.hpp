#pragma once
#include <thalweg/descent/bounds.hpp>
#include <thalweg/models/curve_fit.hpp>

#include "models/curve/row_residuals.hpp"

namespace thalweg::curve {

/// A caller's function, which gives all its rows at once. It borrows the function and the bounds.
class FunctionResiduals final : public RowResiduals {
 public:
  FunctionResiduals(const CurveFunction& function, std::size_t size, const Bounds& bounds);

  double rank_tolerance() const override;
  /// The first parameter whose column in the caller's Jacobian disagrees with the values, or `size()`.
  std::size_t first_wrong_column(ConstSpan x);
  std::size_t calls() const { return calls_; }

 private:
  /// How the values change over a difference step, in norm.
  struct Differences {
    double first = 0;
    double second = 0;
  };

  bool prepare(Need need, ConstSpan x, ConstSpan direction) override;
  void fill(Need need, std::size_t part, std::size_t first, MatrixView<double> slopes, Span last) override;

  void evaluate(ConstSpan x, Span values);
  void update_values(ConstSpan x);
  void update_slopes(ConstSpan x);
  bool update_bends(ConstSpan direction);
  double rounding() const;
  bool difference_column(std::size_t j, Span column);
  Differences differences(std::size_t j, double step, Span column);

  const CurveFunction& function_;
  const Bounds& bounds_;
  Vector values_point_, values_;
  Vector slopes_point_, base_;  ///< Where the slopes were taken, and the values there.
  Matrix slopes_;               ///< A row for each parameter.
  Vector bends_, probe_, near_, far_;
  Vector steps_;  ///< The difference step that last suited each parameter.
  std::size_t calls_ = 0;
};

}  // namespace thalweg::curve
