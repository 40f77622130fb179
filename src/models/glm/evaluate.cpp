#include "models/glm/evaluate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

// A model at coefficients that are given: its metrics, loss and derivatives.
namespace thalweg {
namespace {

// Keeps a problem alive for an objective that has no other owner.
struct OwnedProblem {
  GlmOptions options;
  glm::Problem problem;

  OwnedProblem(const Observations& data, GlmOptions glm_options)
      : options(std::move(glm_options)), problem(data, options) {}
};

Objective objective_over(const std::shared_ptr<glm::Problem>& problem) {
  if (problem->options.l1 > 0) {
    throw Error("An L1 penalty has no gradient at zero, so only the method auto can fit it.");
  }
  Objective objective{.exact = true, .quadratic = problem->quadratic()};
  objective.loss_and_gradient = [problem, point = glm::Iterate()](ConstSpan x, Span gradient) mutable {
    point.theta = problem->to_standard(x);
    problem->evaluate(point);
    problem->gradient_to_user(point.gradient, gradient);
    return point.loss + problem->targets.least_loss;
  };
  objective.loss = [problem](ConstSpan x) {
    const Vector theta = problem->to_standard(x);
    return problem->likelihood.evaluate(theta, {}).loss + problem->penalty(theta) +
           problem->targets.least_loss;
  };
  objective.hessian_product = [problem](ConstSpan x, ConstSpan v, Span product) {
    Vector bent(problem->size());
    problem->hessian_product(problem->to_standard(x), problem->to_standard(v), bent);
    problem->gradient_to_user(bent, product);
  };
  return objective;
}

}  // namespace

namespace glm {

void require_coefficients(ConstSpan coefficients, const GlmForm& form, std::size_t columns) {
  if (coefficients.size() == form.coefficient_count(columns)) return;
  throw Error(fmt::format("A model of {} has {}, not {}.", counted(columns, "column"),
                          counted(form.coefficient_count(columns), "coefficient"), coefficients.size()));
}

GlmMetrics metrics_of(const Problem& problem, Tally means) {
  const Targets& targets = problem.targets;
  GlmMetrics metrics{means.loss + targets.least_loss};
  if (problem.quadratic()) {
    metrics.r2 = targets.null_loss > 0 ? 1 - means.loss / targets.null_loss : not_a_number;
    return metrics;
  }
  if (problem.options.form.family == Family::logistic) metrics.accuracy = std::min(means.correct, 1.0);
  metrics.deviance = 2 * targets.weight * means.loss;
  metrics.null_deviance = 2 * targets.weight * targets.null_loss;
  return metrics;
}

GlmMetrics metrics_at(Problem& problem, ConstSpan coefficients) {
  Iterate point{problem.to_standard(coefficients)};
  problem.evaluate(point);
  return metrics_of(problem, point.rows);
}

Objective objective_of(Problem& problem) { return objective_over({std::shared_ptr<void>(), &problem}); }

}  // namespace glm

GlmMetrics score_glm(const GlmForm& form, ConstSpan coefficients, const Observations& data,
                     const Ranks& ranks) {
  glm::require_coefficients(coefficients, form, columns_of(data.design));
  const GlmOptions options{.descent = {.ranks = &ranks}, .form = form};
  glm::Problem problem(data, options);
  return glm::metrics_at(problem, coefficients);
}

Objective glm_objective(const Observations& data, const GlmOptions& options) {
  const auto owner = std::make_shared<OwnedProblem>(data, options);
  return objective_over({owner, &owner->problem});
}

}  // namespace thalweg
