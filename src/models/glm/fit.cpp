#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/minimize/analyze.hpp>
#include <thalweg/models/glm.hpp>

#include "models/glm/evaluate.hpp"
#include "models/glm/methods.hpp"

namespace thalweg {
namespace {

// Steps for which the validation loss may stay above its lowest. Those of a named method are short.
constexpr std::size_t default_patience = 3;
constexpr std::size_t named_patience = 10;
constexpr double most_cost_of_diagnosis = 3e8;

std::string class_name(const GlmOptions& options, std::size_t index) {
  return index < options.class_names.size() ? options.class_names[index] : std::to_string(index);
}

void validate(const GlmOptions& options, std::size_t columns) {
  validate(options.descent);
  for (const auto& [name, value] : {std::pair{"L1", options.l1}, std::pair{"L2", options.l2}}) {
    if (value >= 0 && value < infinity) continue;
    throw Error(fmt::format("The {} penalty must be finite and not negative, but it is {}.", name,
                            rounded(value, 9)));
  }
  if (!options.descent.bounds.empty()) throw Error("Linear, logistic and Poisson models take no bounds.");
  if (options.form.coefficient_count(columns) == 0)
    throw Error("The model has no columns and no intercept to fit.");
  if (options.start.empty()) return;
  glm::require_coefficients(options.start, options.form, columns);
  if (!all_finite(options.start)) throw Error("The start must be finite.");
}

// No penalty keeps an intercept finite, so these have no fit at all.
void require_every_outcome(const glm::Problem& problem) {
  const GlmOptions& options = problem.options;
  if (options.form.family == Family::poisson && options.form.intercept && problem.targets.mean == 0) {
    throw Error("Every count is zero, so a Poisson model has nothing to fit.");
  }
  const Vector& weights = problem.targets.class_weights;
  const auto absent = std::ranges::find(weights, 0.0);
  if (absent == weights.end()) return;
  throw Error(fmt::format("No training row with any weight has the class '{}'.",
                          class_name(options, absent - weights.begin())));
}

// Adding one number to the intercepts of all classes changes nothing.
void centre_intercepts(GlmFit& fit, const GlmOptions& options, std::size_t columns) {
  const std::size_t classes = options.form.outputs();
  if (classes == 1 || !options.form.intercept || options.l1 + options.l2 == 0) return;
  double total = 0;
  for (std::size_t k = 0; k < classes; ++k) total += fit.parameters[k * (columns + 1) + columns];
  for (std::size_t k = 0; k < classes; ++k) {
    fit.parameters[k * (columns + 1) + columns] -= total / static_cast<double>(classes);
  }
}

void diagnose(GlmFit& fit, glm::Problem& problem) {
  const AnalyzeOptions defaults;
  const auto products = static_cast<double>(std::min(problem.size(), defaults.products));
  if (fit.diagnosis || (fit.outcome != Outcome::stalled && fit.outcome != Outcome::stopped) ||
      fit.stopped_by == StoppedBy::interrupt || fit.stopped_by == StoppedBy::time || !problem.l1.empty() ||
      products * problem.likelihood.pass_cost() > most_cost_of_diagnosis) {
    return;
  }
  const AnalyzeOptions options{
      .descent = {.names = coefficient_names(problem.options, problem.design.columns),
                  .ranks = problem.design.ranks}};
  fit.diagnosis = analyze(glm::objective_of(problem), fit.parameters, options);
}

GlmFit run(glm::Problem& problem, std::optional<glm::HeldOut>& held_out, Stopwatch clock) {
  const GlmOptions& options = problem.options;
  const bool named = chosen_method(options.descent) != "auto";
  if (options.validation) held_out.emplace(problem, named ? named_patience : default_patience);
  if (options.batch || options.epochs)
    return glm::fit_by_batches(problem, held_out ? &*held_out : nullptr, clock);
  method_of(options.descent);
  Options descent = options.descent;
  if (held_out) held_out->watch(descent);
  GlmFit fit =
      named ? glm::fit_by_named_method(problem, descent) : glm::fit_by_default(problem, descent, clock);
  if (held_out) held_out->restore_best(fit);
  return fit;
}

}  // namespace

std::string_view name_of(Family family) {
  return family == Family::linear ? "linear" : family == Family::logistic ? "logistic" : "poisson";
}

std::vector<std::string> coefficient_names(const GlmOptions& options, std::size_t columns) {
  std::vector<std::string> names;
  for (std::size_t k = 0; k < options.form.outputs(); ++k) {
    const std::string prefix = options.form.outputs() > 1 ? class_name(options, k) + ": " : "";
    for (std::size_t j = 0; j < columns; ++j)
      names.push_back(prefix + parameter_name(options.column_names, j));
    if (options.form.intercept) names.push_back(prefix + "intercept");
  }
  return names;
}

GlmFit fit_glm(const Observations& data, const GlmOptions& options) {
  return glm::fit_model(data, options, false);
}

GlmFit glm::fit_model(const Observations& data, const GlmOptions& options, bool positive) {
  const Stopwatch clock;
  validate(options, columns_of(data.design));
  const ThreadLimit threads(options.descent.threads);
  glm::Problem problem(data, options, positive);
  require_every_outcome(problem);
  std::optional<glm::HeldOut> held_out;
  GlmFit fit = run(problem, held_out, clock);
  centre_intercepts(fit, options, problem.design.columns);
  if (held_out && all_finite(fit.parameters)) fit.validation_metrics = held_out->metrics(fit.parameters);
  diagnose(fit, problem);
  fit.seconds = clock.seconds();
  return fit;
}

}  // namespace thalweg
