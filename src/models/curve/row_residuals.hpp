#pragma once
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/residual_problem.hpp>

#include "models/curve/curvature.hpp"

namespace thalweg::curve {

/// The residuals √(wᵢ/Σw)·(model - observed), summed over blocks of rows that stay in the cache. The rows are
/// cut into fixed parts, one for each thread. A subclass gives the model.
class RowResiduals : public ResidualProblem {
 public:
  double loss(ConstSpan x) override;
  double linearize(ConstSpan x, Matrix& gram, Span slope) override {
    return gauss_newton_model(x, gram, slope);
  }
  bool bend(ConstSpan x, ConstSpan direction, Span result) override;
  bool can_fold() const override { return true; }
  void fold(ConstSpan x, TriangularFactor& factor) override;
  bool is_linear_in(std::size_t j) const override { return linear[j] != 0; }
  double fit_linear(Span x, const Bounds& bounds) override;
  double data_norm() const override { return data_norm_; }
  double rank_tolerance() const override;

  /// Lets `linearize` save work on the slopes until the steps are short, or until that is ended.
  virtual void allow_rough_slopes() {}
  /// Returns whether they were still allowed.
  virtual bool end_rough_slopes() { return false; }
  /// Whether the values near x turn out to be coarser than `precision` said, which then says so.
  virtual bool discover_rounding(ConstSpan /*x*/) { return false; }
  /// Whether columns that the slopes can hardly tell from dependent ones count as independent. Returns
  /// whether that makes a difference.
  virtual bool heed_faint_differences(bool /*heed*/) { return false; }
  virtual bool heeds_faint_differences() const { return false; }
  /// In a linear model, lets columns count as independent down to their rounding, as powers of a calendar
  /// year need. Returns whether that makes a difference.
  bool sharpen_rank() { return seems_linear() && !std::exchange(sharp_, true); }
  bool has_sharp_rank() const { return sharp_ && seems_linear(); }
  /// Null unless it comes cheaper than by differences of slopes.
  virtual const Curvature* curvature_at(ConstSpan /*x*/) { return nullptr; }

  /// As `linearize`, but a subclass cannot add to JᵀJ.
  double gauss_newton_model(ConstSpan x, Matrix& gram, Span slope);
  /// Sets `slope` to Jᵀr, and returns the loss.
  double loss_and_slope(ConstSpan x, Span slope);
  /// The loss for `minimize`. It borrows this problem.
  Objective objective();

  std::size_t size() const { return size_; }
  std::size_t rows() const { return rows_; }
  std::size_t weighted_rows() const { return weighted_rows_; }  ///< Those whose weight is not zero.
  double total_weight() const { return total_weight_; }
  /// The loss of the best constant.
  double variance() const { return variance_; }
  /// The first row whose residual or slopes are not finite, or `rows()`.
  std::size_t first_bad_row(ConstSpan x);
  std::size_t passes() const { return passes_; }
  bool is_linear() const { return std::ranges::count(linear, 0) == 0; }
  /// Linear as far as its values have shown, which is less than `is_linear` promises.
  virtual bool seems_linear() const { return is_linear(); }

  /// The slopes are right by construction.
  bool exact_slopes = false;
  /// Parameters in which the model is jointly linear, as far as that is known.
  std::vector<char> linear;
  /// The columns that the model reads, as far as they are known. They hint at where to look for a start.
  std::vector<ConstSpan> inputs;

 protected:
  enum class Need { values, slopes, bends };
  /// The least that slopes may be.
  enum class Grade {
    rough,
    near,  ///< Right in Jᵀr, but J may be that of a point close by.
    own,
  };

  /// `observed` and `weights` may be empty. Throws an Error if they cannot be fitted.
  RowResiduals(std::size_t size, std::size_t rows, ConstSpan observed, ConstSpan weights);

  std::size_t part_count() const { return parts_.size(); }
  /// Σ wᵢaᵢbᵢ / Σw
  double weighted_dot(ConstSpan a, ConstSpan b) const;
  double root_mean_square(ConstSpan a) const { return std::sqrt(weighted_dot(a, a)); }
  /// Linearises at x unless that was the last point, and returns the loss.
  double remember_linearization(ConstSpan x);
  /// The lower triangle of JᵀJ at the last point linearised.
  const Matrix& last_gram() const { return last_.gram; }
  void forget_linearization() { last_.point.front() = not_a_number; }

  /// Called on the caller's thread before each pass. Returns false if it cannot give bends.
  virtual bool prepare(Need need, ConstSpan x, ConstSpan direction, Grade grade) = 0;
  /// Fills `last` with the model's values, or its bends, from row `first` on. Unless only values are needed,
  /// also fills a row of `slopes` for each parameter.
  virtual void fill(Need need, std::size_t part, std::size_t first, MatrixView<double> slopes, Span last) = 0;

 private:
  struct Part {
    Vector block;  ///< A row for each parameter's slopes, and one for the residuals.
    Matrix gram;
    Vector slope;
    TriangularFactor factor;
    double loss = 0;
  };
  struct Linearization {
    Vector point;
    Matrix gram;
    Vector slope;
    double loss = 0;
  };
  using Fold = FunctionRef<void(Part& part, MatrixView<double> block)>;

  void weigh(ConstSpan weights);
  double variance_of_observed() const;
  MatrixView<double> fill_block(Need need, std::size_t part, std::size_t first, std::size_t count);
  double pass(Need need, Fold fold);
  double slope_pass(Need need, Span slope, Matrix* gram);

  std::size_t size_;
  std::size_t rows_;
  std::size_t block_rows_;
  std::size_t weighted_rows_;
  ConstSpan observed_;
  Vector row_factors_;  ///< The roots of the weights, scaled to a mean square of 1; or empty.
  double total_weight_;
  double data_norm_ = 0;
  double variance_ = 0;
  Linearization last_;  ///< The check asks again for what the last step had.
  Matrix linear_factor_;
  Vector linear_step_;
  std::vector<Part> parts_;
  std::size_t passes_ = 0;
  bool sharp_ = false;
};

}  // namespace thalweg::curve
