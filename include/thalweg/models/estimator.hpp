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

/// The linear model of `fit_estimator` for each column of `targets`, all from one factorisation. It copies
/// the design. Empty where that would not pay, or where an answer fails its check: then fit each by itself.
std::vector<GlmFit> fit_together(const DesignView& design, MatrixView<const double> targets,
                                 ConstSpan weights, const GlmOptions& options);

}  // namespace thalweg
