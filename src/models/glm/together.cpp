#include <fmt/core.h>

#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/models/estimator.hpp>

#include "models/glm/hessian.hpp"
#include "models/glm/normal_equations.hpp"
#include "models/glm/sample.hpp"
#include "models/glm/verdict.hpp"

namespace thalweg {
namespace {

constexpr std::size_t most_dense_rows = 4096;
constexpr std::size_t least_columns_alone = 256;
constexpr std::size_t least_entries_alone = 50'000;
constexpr double passes_of_a_fit = 25;

bool one_factor_pays(const glm::Problem& problem, std::size_t targets) {
  const glm::Slots slots = glm::Slots::of(problem);
  if (!slots.fit_in_memory()) return false;
  // Even one target is spared the inverse that a checked run needs, unless a sample or a penalty serves it.
  const bool sparse = problem.design.sparse() != nullptr;
  if (sparse ? !problem.penalised() : glm::Sample::stride_for(problem) == 1) return true;
  const double cost = glm::hessian_cost(problem.likelihood, slots.others.size()) +
                      glm::factoring_cost(slots.others.size(), slots.levels.size());
  const double one_by_one = passes_of_a_fit * static_cast<double>(targets) * problem.likelihood.pass_cost();
  return targets > 1 && cost < one_by_one;
}

// A checked run says more about a fit, and is as quick for one target of a narrow or a small design.
bool is_better_alone(const DesignView& design, const GlmOptions& options) {
  const std::size_t columns = columns_of(design);
  if (rows_of(design) <= columns) return false;
  const auto* sparse = std::get_if<SparseView>(&design);
  if (sparse != nullptr && options.l2 == 0)
    return columns < least_columns_alone && sparse->values.size() < least_entries_alone;
  return columns < least_columns_alone || columns > glm::most_dense_coefficients;
}

std::string message_of(const glm::LinearFits& fits) {
  if (fits.probed)
    return "Solved by conjugate gradients: " + glm::bound_text(fits.error, glm::Check::Basis::probe);
  const std::string error = glm::error_text(fits.error);
  return fits.method == "cg"
             ? fmt::format("Solved by conjugate gradients, to a relative residual of {}.", error)
             : fmt::format("Solved by one factorisation, to a relative error of about {}.", error);
}

std::optional<glm::LinearFits> solve(glm::Problem& problem, MatrixView<const double> targets) {
  const glm::StandardDesign& design = problem.design;
  if (design.rows > design.columns) {
    const bool may_iterate = design.sparse() != nullptr && !problem.penalised() && targets.columns == 1 &&
                             problem.targets.rows > static_cast<double>(design.columns);
    if (auto fits = may_iterate ? solve_by_products(problem) : std::nullopt) return fits;
    return one_factor_pays(problem, targets.columns) ? solve_by_columns(problem, targets) : std::nullopt;
  }
  const bool affordable = design.sparse() != nullptr || design.rows <= most_dense_rows;
  return affordable ? solve_by_rows(problem, targets) : std::nullopt;
}

}  // namespace

std::vector<GlmFit> fit_together(const DesignView& design, MatrixView<const double> targets,
                                 ConstSpan weights, const GlmOptions& options) {
  if (options.form.family != Family::linear || options.l1 != 0 || !(options.l2 >= 0) ||
      options.descent.ranks->count() > 1 || targets.columns == 0 || columns_of(design) == 0) {
    return {};
  }
  if (targets.columns == 1 && is_better_alone(design, options)) return {};
  const ThreadLimit threads(options.descent.threads);
  Vector first(targets.rows);
  for (std::size_t i = 0; i < first.size(); ++i) first[i] = targets(i, 0);
  glm::Problem problem({design, first, weights}, options);
  const std::optional<glm::LinearFits> found = solve(problem, targets);
  if (!found) return {};
  // Only a checked run names the few columns that give the target away.
  const bool may_be_exact = targets.columns == 1 && found->losses[0] <= 1e-10 * found->start_losses[0];
  if (may_be_exact && problem.design.rows > problem.design.columns &&
      problem.design.columns < least_columns_alone)
    return {};

  const std::string message = message_of(*found);
  std::vector<GlmFit> fits(targets.columns);
  for (std::size_t k = 0; k < fits.size(); ++k) {
    GlmFit& fit = fits[k];
    const ConstSpan coefficients = found->coefficients.row(k), x = coefficients.first(problem.design.columns);
    fit.outcome = Outcome::converged;
    fit.message = message;
    fit.method = found->method;
    fit.steps = 1;
    fit.parameters.assign(coefficients.begin(), coefficients.end());
    fit.start_loss = found->start_losses[k];
    fit.metrics.loss = found->losses[k];
    fit.loss = fit.metrics.loss + options.l2 * dot(x, x);
  }
  return fits;
}

}  // namespace thalweg
