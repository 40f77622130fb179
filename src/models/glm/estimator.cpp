#include <thalweg/models/estimator.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/flat.hpp"
#include "models/glm/methods.hpp"
#include "models/glm/shortest.hpp"
#include "models/glm/wide_rows.hpp"

namespace thalweg {
namespace {

constexpr double negligible_weight = 1e-10;  ///< Times the largest.
constexpr double lightening = 1e-4;          ///< Of the penalty that a separation suggests.

// Empty if every class has weight.
Vector weights_for_every_class(const Observations& data, const GlmForm& form) {
  if (form.family != Family::logistic || data.weights.empty()) return {};
  const Vector classes = glm::Targets(data, form, one_process).class_weights;
  if (std::ranges::min(classes) > 0) return {};
  Vector weights(data.weights.begin(), data.weights.end());
  const double least = negligible_weight * max_abs(weights);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (classes[static_cast<std::size_t>(data.targets[i])] == 0) weights[i] = least;
  }
  return weights;
}

GlmFit fit_positive(const Observations& data, GlmOptions options) {
  if (chosen_method(options.descent) != "auto" || options.batch || options.epochs) {
    throw Error("Only the method auto, on all rows at once, can keep the coefficients from being negative.");
  }
  const std::size_t run = columns_of(data.design) + 1;
  for (std::size_t j = 0; j < options.start.size(); ++j) {
    if (!options.form.intercept || j % run != run - 1) options.start[j] = std::max(options.start[j], 0.0);
  }
  return glm::fit_model(data, options, true);
}

// Moves each run of coefficients along the directions that change no prediction, to where it is shortest.
void shorten(GlmFit& fit, const Observations& data, const GlmOptions& options) {
  const GlmOptions linear{.form = {.intercept = options.form.intercept}};
  glm::Problem problem(data, linear);
  if (!glm::Slots::of(problem).fit_in_memory()) return;
  glm::Shortener flat(problem);
  glm::hold_flat_coefficients(problem, [&](std::size_t, ConstSpan direction) { flat.add(direction); });
  flat.shorten(fit.parameters);
  fit.message.erase(std::min(fit.message.find(" Held at zero"), fit.message.size()));
}

void centre_classes(Vector& coefficients, std::size_t classes) {
  const std::size_t run = coefficients.size() / classes;
  const auto of_class = [&](std::size_t k) { return Span(coefficients).subspan(k * run, run); };
  Vector mean(run);
  for (std::size_t k = 0; k < classes; ++k) add_scaled(mean, 1 / static_cast<double>(classes), of_class(k));
  for (std::size_t k = 0; k < classes; ++k) add_scaled(of_class(k), -1, mean);
}

void make_finite(GlmFit& fit, const Observations& data, GlmOptions options) {
  options.l2 = lightening * fit.separation->suggested_l2;
  options.descent.stop = {};
  GlmFit finite = fit_glm(data, options);
  fit.parameters = std::move(finite.parameters);
  fit.metrics = finite.metrics;
  fit.message += fmt::format(" So that the model can predict, its coefficients are those of a penalty of {}.",
                             rounded(options.l2));
}

bool is_wide(const Observations& data) {
  const auto unweighted = static_cast<std::size_t>(std::ranges::count(data.weights, 0.0));
  return rows_of(data.design) <= columns_of(data.design) + unweighted;
}

// A rank-revealing QR finds dependent columns that no single pivot of the Hessian shows.
void retry_with_a_copy(GlmFit& fit, const Observations& data, const GlmOptions& options) {
  glm::Problem problem(data, options);
  if (!glm::WideRows::may_be_dense(problem.design)) return;
  if (GlmFit other = glm::fit_shortest(problem); other.outcome == Outcome::converged) fit = std::move(other);
}

}  // namespace

GlmFit fit_estimator(Observations data, const GlmOptions& options, bool positive) {
  if (options.descent.ranks->count() > 1) throw Error("An estimator is fitted in one process only.");
  if (options.validation) throw Error("An estimator takes no validation rows.");
  const ThreadLimit threads(options.descent.threads);
  const Vector weights = weights_for_every_class(data, options.form);
  if (!weights.empty()) data.weights = weights;
  if (positive) return fit_positive(data, options);
  const bool unpenalised = options.l1 == 0 && options.l2 == 0;
  const bool least_squares = unpenalised && options.form.family == Family::linear;
  if (least_squares && is_wide(data)) {
    glm::Problem problem(data, options);
    return glm::fit_shortest(problem);
  }
  GlmFit fit = fit_glm(data, options);
  if (fit.separation) {
    make_finite(fit, data, options);
  } else if (unpenalised) {
    if (!fit.redundant.empty()) shorten(fit, data, options);
    if (options.form.outputs() > 1) centre_classes(fit.parameters, options.form.outputs());
    if (least_squares && fit.outcome == Outcome::stalled) retry_with_a_copy(fit, data, options);
  }
  return fit;
}

}  // namespace thalweg
