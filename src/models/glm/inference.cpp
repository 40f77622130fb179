#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/factor.hpp"

namespace thalweg {
namespace {

// Past this, a Cholesky factor leaves the standard errors fewer than eight digits.
constexpr double most_inflation = 1e8;

const char* why_not_valid(const GlmOptions& options, const GlmFit& fit) {
  if (fit.outcome == Outcome::separable) return "there is no finite fit";
  if (fit.outcome != Outcome::converged) return "the point is not the minimum";
  if (options.l1 > 0 || options.l2 > 0) return "a penalty pulls the coefficients towards zero";
  if (fit.exact) return "the fit is exact";
  return nullptr;
}

Inference none_as(std::string_view reason) {
  return {.note = fmt::format("There are no standard errors or p-values, as {}.", reason)};
}

glm::Factor accurate_factor(glm::Problem& problem, ConstSpan theta, glm::Slots slots) {
  glm::Factor factor(problem, glm::hessian_of(problem, problem.likelihood, theta, std::move(slots)));
  glm::Indices free = problem.free_coefficients();
  if ((factor.least_pivot() > 0 && factor.inflation() < most_inflation) ||
      !glm::root_is_affordable(problem.likelihood, free.size())) {
    return factor;
  }
  return {problem, glm::root_of(problem, problem.likelihood, theta, std::move(free))};
}

// The square roots of the diagonal of the inverse Hessian, in the user's units.
Vector spreads_of(const glm::Problem& problem, glm::Factor& factor) {
  const glm::StandardDesign& design = problem.design;
  Vector spreads(problem.user_size(), not_a_number);
  for (const std::size_t index : problem.free_coefficients()) {
    const std::size_t place = index % design.width();
    double& spread = spreads[problem.user_index(index)];
    if (place > 0) {
      spread = std::sqrt(factor.inverse_diagonal()[index]) * design.factor[place - 1];
      continue;
    }
    // The user's intercept is the score of a row of zeros.
    Vector row(problem.size());
    for (std::size_t j = index; j < index + design.width(); ++j) row[j] = j == index ? 1 : -design.offset(j);
    spread = std::sqrt(factor.inverse_form(row));
  }
  return spreads;
}

}  // namespace

Inference infer(const Observations& data, const GlmOptions& options, const GlmFit& fit, double confidence) {
  if (const char* reason = why_not_valid(options, fit)) return none_as(reason);
  const ThreadLimit threads(options.descent.threads);
  glm::Problem problem(data, options);
  problem.hold(fit.redundant);
  glm::Slots slots = glm::Slots::of(problem);
  if (!slots.fit_in_memory()) {
    return none_as(
        fmt::format("there are more than {}", counted(glm::most_dense_coefficients, "coefficient")));
  }
  std::optional<double> freedom;
  if (problem.quadratic())
    freedom = problem.targets.rows - static_cast<double>(problem.free_coefficients().size());
  if (freedom && *freedom < 1) return none_as("there are no more rows than coefficients");
  glm::Factor factor = accurate_factor(problem, problem.to_standard(fit.parameters), std::move(slots));
  if (factor.least_pivot() == 0) return none_as("some columns are collinear");

  Vector errors = spreads_of(problem, factor);
  // The Hessian is that of a mean, and a squared error has no half.
  scale(errors, std::sqrt(freedom ? 2 * fit.metrics.loss / *freedom : 1 / problem.targets.weight));
  return wald_inference(fit.parameters, std::move(errors), freedom, confidence);
}

}  // namespace thalweg
