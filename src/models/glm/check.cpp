#include "models/glm/check.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

// With gradient g and a matrix B that the Hessian is at least, the decrement λ² = gᵀB⁻¹g bounds the error
// of coefficient j by λ √(B⁻¹)ⱼⱼ. A row's curvature changes by at most eᵗ when its score moves by t, so
// this holds for a loss that is not quadratic as long as the step B⁻¹g moves no score far. That also
// proves that a minimum exists: after that step the rows' residuals balance, and none has changed sign,
// which a separating direction would not allow.
namespace thalweg::glm {
namespace {

constexpr double longest_reach = 1e-3;
constexpr double least_shrinkage = 1e-3;  ///< Of the residual of an estimated Newton step.

// A typical row's slope over the root of its curvature.
double dispersion(const Iterate& point) { return std::sqrt(2 * point.rows.loss); }

// What rounding adds to each entry of the gradient, over the root of its diagonal entry of the Hessian.
double gradient_noise(const Problem& problem, const Iterate& point) {
  const double gain =
      problem.likelihood.precise ? std::clamp(std::sqrt(problem.targets.rows), 8.0, 1000.0) : 1;
  return epsilon / 4 * dispersion(point) / gain;
}

double size_of(const Problem& problem, double value, double curvature, double row_curvature) {
  return std::max(std::abs(value), problem.unit() * std::sqrt(row_curvature / curvature));
}

double relative_error(const Problem& problem, const Iterate& point, Factor& factor, double decrement_root) {
  const double in_standard_errors = decrement_root * std::sqrt(problem.targets.rows) / dispersion(point);
  double error = 0;
  for (std::size_t j = 0; j < problem.size(); ++j) {
    if (factor.diagonal()[j] == 0) continue;
    const double size = size_of(problem, point.theta[j], factor.diagonal()[j], factor.row_curvature());
    error = std::max(error, decrement_root * std::sqrt(factor.inverse_diagonal()[j]) / size);
  }
  return std::isfinite(decrement_root) ? std::fmin(error, in_standard_errors) : infinity;
}

void judge_reach(Check& check, double reach) {
  check.runaway = !(reach < 0.1);
  check.error =
      std::max(check.error, std::isnan(reach) ? infinity : reach / longest_reach * Check::tolerance);
}

// A Newton step leads to the minimum only if every sign stays, and every zero is still held by its penalty
// afterwards. A zero that is not may be the near twin of a column in use, and take all of its coefficient.
// `doubt` bounds the step's own error, in the norm of the Hessian.
bool keeps_its_signs(const Problem& problem, const Iterate& point, const LinearSolve& step,
                     const Diagonal& diagonal, double doubt) {
  for (std::size_t j = 0; j < problem.l1.size(); ++j) {
    if (!problem.l1[j].exists() || problem.held[j]) continue;
    const double from = point.theta[j], to = from - step.solution[j];
    if (to * (from != 0 ? from : -point.gradient[j]) < 0) return false;
    if (to != 0) continue;
    const double curvature =
        diagonal.curvature(j) + diagonal.mean(j) * diagonal.mean(j) * diagonal.row_curvature();
    if (problem.l1[j].slack(point.gradient[j] + step.remainder[j]) < 2 * doubt * std::sqrt(curvature))
      return false;
  }
  return true;
}

}  // namespace

Check check_by_factor(Problem& problem, const Iterate& point, ConstSpan slope, Factor& factor,
                      const Origin& origin) {
  const double most_inflation = factor.from_root() ? 1e26 : origin.stride > 1 ? 1e9 : 1e12;
  if (factor.least_pivot() == 0 || !(factor.inflation() < most_inflation)) return {.blunt = true};
  Vector step(slope.begin(), slope.end());
  factor.solve(step);
  const double noise = gradient_noise(problem, point);
  const double decrement_root = std::sqrt(std::abs(dot(slope, step))) + noise * std::sqrt(factor.inflation());
  Check check{relative_error(problem, point, factor, origin.stride * decrement_root)};
  if (problem.quadratic() || !check.passed()) return check;

  Vector moved(problem.size());
  step_from(moved, point.theta, -1, origin.theta);
  const double drift = max_abs(moved) == 0 ? 0 : origin.rows.reach(moved);
  if (!(drift < 2)) return {.blunt = true};
  check.error *= std::exp(drift);
  // Rounding can swallow the whole slope of rows that are separated.
  const bool may_hide = problem.may_separate() && factor.inflation() > 0;
  const double hidden = may_hide ? noise * factor.inflation() / std::sqrt(factor.row_curvature()) : 0;
  judge_reach(check, hidden < 0.1 ? origin.stride * std::exp(drift) * origin.rows.reach(step) : infinity);
  return check;
}

Check check_by_penalty(Problem& problem, const Iterate& point, ConstSpan slope, const Diagonal& diagonal) {
  // The Hessian is at least the penalty's, once the intercepts have taken up the columns' means.
  double decrement = 0;
  for (std::size_t first = 0; first < problem.size(); first += problem.design.width()) {
    decrement += slope[first] * slope[first] / diagonal.row_curvature();
    for (std::size_t j = first + 1; j < first + problem.design.width(); ++j) {
      const double centred = slope[j] - diagonal.mean(j) * slope[first];
      decrement += centred * centred / (2 * problem.l2[j]);
    }
  }
  Check check{std::sqrt(decrement / diagonal.row_curvature()) / problem.unit(), Check::Basis::penalty};
  for (std::size_t j = 0; j < problem.size(); ++j) {
    if (problem.l2[j] == 0) continue;
    const double size = size_of(problem, point.theta[j], diagonal.curvature(j), diagonal.row_curvature());
    check.error = std::max(check.error, std::sqrt(decrement / (2 * problem.l2[j])) / size);
  }
  return check;
}

Check check_by_probe(Problem& problem, const Iterate& point, const LinearSolve& step,
                     const Diagonal& diagonal) {
  // The Newton step is the solution plus H⁻¹ times the residual, to which the bound applies.
  const double noise = gradient_noise(problem, point) * std::sqrt(static_cast<double>(problem.size()));
  const double rest = (step.residual + noise) / step.least_curvature;
  const double doubt = rest * std::sqrt(step.least_curvature);
  if (!std::isfinite(rest) || !keeps_its_signs(problem, point, step, diagonal, doubt)) return {};
  const Vector inverses = diagonal.inverse_diagonal();
  Check check{0, Check::Basis::probe, step.products};
  for (std::size_t j = 0; j < problem.size(); ++j) {
    const double size = size_of(problem, point.theta[j], diagonal.curvature(j), diagonal.row_curvature());
    const double known = step.solution.empty() ? 0 : std::abs(step.solution[j]);
    if (inverses[j] > 0) check.error = std::max(check.error, (known + rest * std::sqrt(inverses[j])) / size);
  }
  if (!problem.quadratic()) judge_reach(check, problem.likelihood.reach(step.solution));
  return check;
}

Check check_by_estimate(Problem& problem, const Iterate& point, ConstSpan slope, const Diagonal& diagonal,
                        const Flags& fixed) {
  // The scores' own rounding counts here too: it need not lie where the Hessian can reach it.
  const double noise = 100 * (gradient_noise(problem, point) + epsilon * problem.unit());
  // Nearly collinear columns show only in the last digits of the slope.
  const LinearSolve step =
      solve_with_hessian(problem, point.theta, diagonal, fixed, {slope.begin(), slope.end()}, 0, noise);
  const bool solved =
      step.finished || step.residual <= least_shrinkage * diagonal.inverse_length(slope, fixed);
  Check check{solved ? 0 : infinity, Check::Basis::estimate, step.products};
  for (std::size_t j = 0; j < problem.size(); ++j) {
    if (step.solution[j] == 0) continue;
    const double size = size_of(problem, point.theta[j], diagonal.curvature(j), diagonal.row_curvature());
    check.error = std::max(check.error, std::abs(step.solution[j]) / size);
  }
  if (!problem.quadratic()) judge_reach(check, problem.likelihood.reach(step.solution));
  return check;
}

}  // namespace thalweg::glm
