#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/check.hpp"
#include "models/glm/normal_equations.hpp"

namespace thalweg::glm {
namespace {

// Runs of columns in which every row has one entry, which is 1: all the levels of a factor.
std::vector<Range> one_hot_factors(const StandardDesign& design) {
  const SparseView& x = *design.sparse();
  if (std::ranges::count(x.values.subspan(x.starts[0], x.starts[1] - x.starts[0]), 1.0) == 0) return {};
  Vector ones(x.columns);
  std::vector<std::int32_t> next;
  const auto count_ones = [&] {
    for (std::int64_t at = x.starts[0]; at < x.starts[x.rows]; ++at)
      ones[x.indices[at]] += x.values[at] == 1 ? 1 : infinity;
  };
  const ThreadLimit threads(part_count(4 * x.values.size()));
  parallel_for(
      2, [&](std::size_t job) { job == 0 ? void(next = next_sharing_a_row(design, x.rows)) : count_ones(); });
  std::vector<Range> factors;
  double rows = 0;
  for (std::size_t j = x.columns, end = j; j-- > 0;) {
    // A column that shares a row with itself repeats an entry.
    if (std::isinf(ones[j]) || std::cmp_equal(next[j], j)) {
      end = j, rows = 0;
      continue;
    }
    for (rows += ones[j]; std::cmp_greater(end, next[j]);) rows -= ones[--end];
    if (rows < static_cast<double>(x.rows)) continue;
    factors.push_back({j, end});
    end = j, rows = 0;
  }
  return factors;
}

// Adding one number to all levels of a factor changes no prediction if the intercept takes it away or, with
// no intercept, if the other factors do. This takes those moves out of v, whose column j is in units of
// `scales[j]`, and returns what the intercept must gain.
double remove_shifts(Span v, ConstSpan scales, const std::vector<Range>& factors, bool intercept) {
  const auto part = [](auto whole, Range levels) { return whole.subspan(levels.begin, levels.size()); };
  const auto inverse_size = [&](Range levels) {
    const double size = dot(part(scales, levels), part(scales, levels));
    return size > 0 ? 1 / size : 0;
  };
  const auto along = [&](Range levels) { return dot(part(v, levels), part(scales, levels)); };
  double total = 0, inverse_sizes = 0;
  for (const Range levels : factors) {
    total += along(levels) * inverse_size(levels);
    inverse_sizes += inverse_size(levels);
  }
  const double common = intercept ? 0 : total / inverse_sizes;
  for (const Range levels : factors)
    add_scaled(part(v, levels), (common - along(levels)) * inverse_size(levels), part(scales, levels));
  return total;
}

// The most by which that can raise the relative error of a coefficient: a factor's shift is the mean of its
// levels, and the error of a rare one is large.
double growth_of_error(ConstSpan deviations, const std::vector<Range>& factors, double row_curvature) {
  double growth = 1;
  for (const Range levels : factors) {
    double inverses = 0, count = 0;
    for (const double deviation : deviations.subspan(levels.begin, levels.size())) {
      if (deviation > 0) inverses += row_curvature / (deviation * deviation), ++count;
    }
    if (count > 0) growth += 2 * std::sqrt(inverses) / count;
  }
  return growth;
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
  const StandardDesign& design = problem.design;
  const bool intercept = problem.options.form.intercept;
  const std::vector<Range> factors = one_hot_factors(design);
  const double affordable = cost_of_a_factor(problem, factors.size());
  if (affordable < least_products_to_probe) return {};
  Iterate point{problem.null_model()};
  problem.evaluate(point);
  const Diagonal diagonal(problem, point.theta);
  if (has_a_nearly_constant_column(problem, diagonal)) return {};

  Flags fixed = problem.held;
  Vector deviations(design.columns), in_use(design.columns);
  for (std::size_t j = 0; j < design.columns; ++j) {
    deviations[j] = std::sqrt(diagonal.curvature(j + 1)) / design.factor[j];
    in_use[j] = deviations[j] > 0 ? 1 : 0;
    fixed[j + 1] = deviations[j] == 0;
  }
  Probe probe(problem, affordable);
  remove_shifts(Span(probe.draws).subspan(1), deviations, factors, intercept);
  const double accuracy = std::clamp(problem.options.accuracy, 1e-11, Check::tolerance);
  const double growth = growth_of_error(deviations, factors, diagonal.row_curvature());
  const double enough = accuracy / growth / 2 * problem.unit() / std::sqrt(diagonal.inverse_diagonal()[0]);
  LinearSolve step = solve_with_probe(problem, point.theta, diagonal, fixed, point.gradient, probe, enough);
  if (!step.finished) return {};

  // The check is of the gradient that the rows themselves give.
  add_scaled(point.theta, -1, std::exchange(step.solution, {}));
  problem.evaluate(point);
  Vector eased = point.gradient;
  diagonal.solve(eased, fixed);
  step.residual = std::sqrt(std::abs(dot(point.gradient, eased)));
  const double error = growth * check_by_probe(problem, point, step, diagonal).error;
  if (!(error <= accuracy)) return {};

  LinearFits fits{
      Matrix(1, problem.user_size()), {point.loss}, {problem.targets.zero_loss}, error, "cg", true};
  const Span coefficients = fits.coefficients.row(0);
  problem.to_user(point.theta, coefficients);
  const double gain = remove_shifts(coefficients, in_use, factors, intercept);
  if (intercept) coefficients.back() += gain;
  return fits;
}

}  // namespace thalweg::glm
