#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/check.hpp"
#include "models/glm/normal_equations.hpp"
#include "models/glm/one_hot.hpp"

namespace thalweg::glm {
namespace {

// The most by which shortening can raise a relative error. It spreads that of the rarest level over the
// others, and the intercept gets their mean.
double growth_of_error(const OneHotShifts& shifts, const Diagonal& diagonal) {
  double least = infinity, most = 0, means = 0;
  for (const Range levels : shifts.factors()) {
    for (std::size_t j = levels.begin + 1; j <= levels.end; ++j) {
      const double variance = diagonal.curvature(j) / diagonal.row_curvature();
      if (variance > 0) least = std::min(least, variance);
      most = std::max(most, variance);
      means += diagonal.mean(j) * diagonal.mean(j);
    }
  }
  return 1 + std::sqrt(std::max(most, means) / least);
}

// Levels have the same coefficients in standard units as in the user's.
bool shorten(Span theta, const OneHotShifts& shifts, const Diagonal& diagonal) {
  const Vector before(theta.begin(), theta.end());
  Vector in_use(theta.size() - 1);
  for (std::size_t j = 1; j < theta.size(); ++j) in_use[j - 1] = diagonal.curvature(j) > 0 ? 1 : 0;
  if (!shifts.remove(theta.subspan(1), in_use)) return false;
  for (std::size_t j = 1; j < theta.size(); ++j) theta[0] -= diagonal.mean(j) * (theta[j] - before[j]);
  return true;
}

// In passes, with those that refine the answer and test each flat direction.
double cost_of_a_factor(const Problem& problem, std::size_t flat_directions) {
  const Slots slots = Slots::of(problem);
  if (!slots.fit_in_memory()) return infinity;
  const std::size_t size = slots.others.size();
  const double cost = hessian_cost(problem.likelihood, size) + factoring_cost(size, slots.levels.size());
  return cost / problem.likelihood.pass_cost() + 5 + 4 * static_cast<double>(flat_directions);
}

// Scaling would blow such a column's rounding up into a curvature.
bool has_a_nearly_constant_column(const Problem& problem, const Diagonal& diagonal) {
  for (std::size_t j = 1; j < problem.size(); ++j) {
    const double offset = 1e4 * problem.design.rounding() * problem.design.offset(j);
    const double least =
        (1e-8 * diagonal.mean(j) * diagonal.mean(j) + offset * offset) * diagonal.row_curvature();
    if (diagonal.curvature(j) != 0 && !(diagonal.curvature(j) > least)) return true;
  }
  return false;
}

}  // namespace

std::optional<LinearFits> solve_by_products(Problem& problem) {
  const OneHotShifts shifts(problem.design, problem.options.form.intercept);
  const double affordable = cost_of_a_factor(problem, shifts.count());
  if (affordable < least_products_to_probe) return {};
  Iterate point{problem.null_model()};
  problem.evaluate(point);
  const Diagonal diagonal(problem, point.theta);
  if (has_a_nearly_constant_column(problem, diagonal)) return {};

  Flags fixed = problem.held;
  Vector deviations(problem.design.columns);
  for (std::size_t j = 1; j < problem.size(); ++j) {
    deviations[j - 1] = std::sqrt(diagonal.curvature(j));
    fixed[j] = diagonal.curvature(j) == 0;
  }
  Probe probe(problem, affordable);
  if (!shifts.remove(Span(probe.draws).subspan(1), deviations)) return {};
  const double accuracy = std::clamp(problem.options.accuracy, 1e-11, Check::tolerance);
  const double growth = growth_of_error(shifts, diagonal);
  const double enough = accuracy / growth / 2 * problem.unit() / std::sqrt(diagonal.inverse_diagonal()[0]);
  LinearSolve step = solve_with_probe(problem, point.theta, diagonal, fixed, point.gradient, probe, enough);
  if (!step.finished) return {};

  add_scaled(point.theta, -1, std::exchange(step.solution, {}));
  if (!shorten(point.theta, shifts, diagonal)) return {};
  // The check is of the gradient that the rows themselves give.
  problem.evaluate(point);
  step.residual = diagonal.inverse_length(point.gradient, fixed);
  const double error = growth * check_by_probe(problem, point, step, diagonal).error;
  if (!(error <= accuracy)) return {};

  LinearFits fits{
      Matrix(1, problem.user_size()), {point.loss}, {problem.targets.zero_loss}, error, "cg", true};
  problem.to_user(point.theta, fits.coefficients.row(0));
  return fits;
}

}  // namespace thalweg::glm
