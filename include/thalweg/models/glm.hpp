#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/base/ranks.hpp>
#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/models/wald.hpp>

// Linear, logistic and Poisson models over plain arrays.
//
// Coefficients are one flat vector in the user's units: one for each column, then the intercept if there
// is one. With more than two classes that run repeats for each class.
namespace thalweg {

/// The loss is a weighted mean over rows.
enum class Family {
  linear,    ///< Of the squared error, with no half.
  logistic,  ///< Of the negative log-likelihood; softmax for more than two classes.
  poisson,   ///< Of the negative log-likelihood, log(y!) included, with a log link.
};

std::string_view name_of(Family family);

/// One row for each observation, with no column of ones. It is read in place. The indices of a sparse
/// row may come in any order, but only once each.
using DesignView = std::variant<MatrixView<const double>, MatrixView<const float>, SparseView>;

std::size_t rows_of(const DesignView& design);
std::size_t columns_of(const DesignView& design);

struct Observations {
  DesignView design;
  ConstSpan targets;  ///< For a logistic model, the class: 0, 1, ...; of two, 1 is the positive one.
  ConstSpan weights;  ///< Empty, or one that is not negative for each row.
};

/// What turns a row into a prediction, given the coefficients.
struct GlmForm {
  Family family = Family::linear;
  std::size_t classes = 2;  ///< Of a logistic model.
  bool intercept = true;

  /// Runs of coefficients, and values predicted for a row.
  std::size_t outputs() const { return family == Family::logistic && classes > 2 ? classes : 1; }
  std::size_t coefficient_count(std::size_t columns) const {
    return outputs() * (columns + (intercept ? 1 : 0));
  }
};

struct GlmOptions {
  /// A method other than `auto` works on `glm_objective`, in the user's units. `names` is filled in from
  /// `column_names` and `class_names`. Bounds are refused. With `ranks`, each passes its own rows, which may
  /// be none, and the same options; all get the same result.
  Options descent;
  GlmForm form;
  double l2 = 0;  ///< Adds l2 * sum of squared coefficients, without the intercept.
  double l1 = 0;  ///< Adds l1 * sum of their magnitudes.
  Vector start;   ///< Zero if empty.
  /// Held-out rows: the run stops when their loss rises, and returns the point where it was lowest.
  std::optional<Observations> validation;
  std::optional<std::size_t> batch;   ///< Rows in a minibatch, for a method that takes a rate.
  std::optional<std::size_t> epochs;  ///< Passes over the minibatches.

  /// The relative error that `auto` works towards on a large table, between 1e-11 and 1e-6.
  double accuracy = 1e-6;

  std::vector<std::string> column_names;  ///< For messages; x[0], x[1], ... if empty.
  std::vector<std::string> class_names;   ///< For messages; 0, 1, ... if empty.
};

/// A column that adds nothing to those before it and the intercept. Its coefficient is held at zero.
struct RedundantColumn {
  std::size_t column = 0;
  std::vector<std::size_t> depends_on;  ///< The columns that it is a sum of; none if it is constant.
};

/// Why no finite fit exists: along a direction, some rows are fitted ever better and none worse.
struct Separation {
  struct Column {
    std::size_t column = 0;
    std::size_t rows = 0;  ///< The separated rows in which it is not zero.
  };
  std::vector<Column> columns;  ///< Those whose coefficients run to infinity.
  std::size_t rows = 0;         ///< Rows whose fit improves without end.
  double suggested_l2 = 0;      ///< A light penalty that gives a finite fit.
};

struct GlmMetrics {
  double loss = not_a_number;  ///< Without the penalty.
  std::optional<double> r2;    ///< Linear. Without an intercept it is taken about zero, not the mean.
  std::optional<double> accuracy;
  std::optional<double> deviance;       ///< Logistic and Poisson: the weighted sum over rows.
  std::optional<double> null_deviance;  ///< With only the intercept, or nothing if there is none.
};

/// `parameters` holds the coefficients. With more than two classes and no penalty, those of the first
/// class are held at zero; with a penalty every class has its own, and the intercepts sum to zero.
/// After `separable`, each coefficient that has no finite value is an infinity of its sign.
struct GlmFit : Result {
  GlmMetrics metrics;
  std::optional<GlmMetrics> validation_metrics;
  std::vector<RedundantColumn> redundant;  ///< The message names them too.
  std::optional<Separation> separation;
  /// The linear model leaves no residual but rounding. `exact_columns` give the target away.
  bool exact = false;
  std::vector<std::size_t> exact_columns;
};

/// Fits the model and checks the answer. A run that fails is a result; bad input throws an Error.
GlmFit fit_glm(const Observations& data, const GlmOptions& options = {});

/// For the `fit` that `fit_glm(data, options)` gave. A linear model uses Student's t, and its weights are
/// precisions; in the others they count rows. It costs a pass of rows * coefficients² operations.
Inference infer(const Observations& data, const GlmOptions& options, const GlmFit& fit,
                double confidence = 0.95);

struct ClosedForm {
  Vector parameters;
  double difference = 0;  ///< The largest relative difference from the fit.
};

/// The answer of a linear model by QR, with no descent. Throws an Error where there is no closed form:
/// for another family, an L1 penalty, or too many columns.
ClosedForm closed_form(const Observations& data, const GlmOptions& options, const GlmFit& fit);

/// Writes `form.outputs()` values for each row: the mean of the target, the probability of the positive
/// class, or that of each class.
void predict_glm(const GlmForm& form, ConstSpan coefficients, const DesignView& design, Span out);

GlmMetrics score_glm(const GlmForm& form, ConstSpan coefficients, const Observations& data,
                     const Ranks& ranks = one_process);

/// The loss and its L2 penalty as a function of the coefficients, with exact first and second derivatives.
/// It borrows the arrays of `data`. Throws an Error for an L1 penalty, which has no gradient at zero.
Objective glm_objective(const Observations& data, const GlmOptions& options);

/// "column" and "intercept", or "class: column" with more than two classes.
std::vector<std::string> coefficient_names(const GlmOptions& options, std::size_t columns);

}  // namespace thalweg
