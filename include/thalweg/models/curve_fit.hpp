#pragma once
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/formula/formula.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/models/wald.hpp>

// Nonlinear least squares. The loss is the weighted mean of the squared residuals.
namespace thalweg {

/// Named columns of equal length, read in place.
struct CurveData {
  std::vector<std::string> names;
  std::vector<ConstSpan> columns;
  ConstSpan weights;                   ///< Precisions, 1/σ². Empty if all are equal.
  std::span<const std::size_t> lines;  ///< Of the rows in `file`, for messages; optional.
  std::string file;
};

/// A model given by the caller's functions, which are called on the caller's thread and within the bounds.
struct CurveFunction {
  std::size_t rows = 0;
  std::function<void(ConstSpan x, Span values)> values;
  /// Optional; without it, differences serve. It has a row for each value, and is column-major.
  std::function<void(ConstSpan x, MatrixView<double> jacobian)> jacobian;
  ConstSpan observed;  ///< What the values should match. If it is empty, they are the residuals themselves.
  ConstSpan weights;   ///< Precisions, 1/σ². Empty if all are equal.
  /// Optional: the columns that the function reads, a number for each row. They show the check and the other
  /// starts where a peak or a step could lie.
  std::vector<ConstSpan> inputs;
};

/// A formula that is thought to give the values of a `CurveFunction`.
struct CurveTwin {
  Formula formula;
  std::vector<std::string> parameters;  ///< What the formula calls them.
  CurveData data;                       ///< Only its names and columns count.
};

struct CurveOptions {
  static constexpr std::size_t max_parameters = 3000;

  /// The method `lm` is Levenberg-Marquardt. `auto` is the same, but tries other starts if the check fails.
  /// Any other goes through `minimize`.
  Options descent;
  /// The weights are true precisions, so the covariance is not scaled to fit the residuals.
  bool absolute_weights = false;
  double confidence = 0.95;
};

struct CurveFit : Result {
  Inference inference;  ///< Empty unless the fit converged. NaN for a parameter that is named below.
  Matrix covariance;    ///< Likewise.
  std::vector<std::size_t> undetermined;  ///< Parameters that can change without changing the curve.
  std::vector<std::size_t> at_bound;      ///< Parameters that a bound holds.
  double r2 = not_a_number;               ///< NaN without observed values that vary.
  double residual_standard_error = not_a_number;
};

/// Fits `left = right`, where the left side is an expression of columns. The parameters are those of
/// `options.descent.names`. A fit that fails is a result; only bad input throws.
CurveFit fit_curve(const Equation& equation, const CurveData& data, ConstSpan start,
                   const CurveOptions& options);
CurveFit fit_curve(const CurveFunction& function, ConstSpan start, const CurveOptions& options = {});
/// Fits the twin in place of the function, which must have observed values. Gives nothing unless the two are
/// finite and agree, in every row, at the start and at the answer.
std::optional<CurveFit> fit_twin(const CurveTwin& twin, const CurveFunction& function, ConstSpan start,
                                 const CurveOptions& options = {});

/// The value of a formula in each row of the data.
Vector curve_values(const Formula& formula, const CurveData& data, const std::vector<std::string>& names = {},
                    ConstSpan parameters = {});

}  // namespace thalweg
