#pragma once
#include <thalweg/models/glm.hpp>

namespace thalweg {

/// `fit_glm` for a caller who wants to predict. The coefficients are always finite, and where several fit
/// equally well they are those that scikit-learn would pick:
///
/// - Collinear columns share their effect, so that the coefficients are shortest. None is held at zero.
/// - With more than two classes and no penalty, the classes sum to zero.
/// - A `separable` fit keeps that outcome, and has the coefficients of a very light L2 penalty.
/// - A class whose rows have no weight gets a negligible probability, and is not refused.
///
/// With `positive`, no coefficient but the intercept may be negative. `infer` needs a fit from `fit_glm`.
GlmFit fit_estimator(Observations data, const GlmOptions& options, bool positive = false);

/// The linear model of `fit_estimator` for each column of `targets`, from the normal equations, which
/// they share. Empty where that would not pay, or where an answer fails its check: then fit each by itself.
std::vector<GlmFit> fit_together(const DesignView& design, MatrixView<const double> targets,
                                 ConstSpan weights, const GlmOptions& options);

/// Writes the mean of each output for each row: for a logistic model the probability of each class, of both
/// if there are two. `coefficients` has a row for each output, which ends with its intercept. Returns false
/// if a row's first score is not finite, as it is wherever the design is not. T is `double` or `float`.
template <class T>
bool predict_estimator(Family family, MatrixView<const double> coefficients, const DesignView& design,
                       MatrixView<T> out);

}  // namespace thalweg
