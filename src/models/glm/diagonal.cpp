#include "models/glm/diagonal.hpp"

#include <algorithm>
#include <numeric>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {
namespace {

constexpr std::size_t most_products = 500;

// The means of h (x − centre), and then of h z², for each coefficient of one output.
Span weighted_moments(Likelihood& rows, ConstSpan theta) {
  const StandardDesign& design = rows.design();
  return rows.pass(2 * design.width(), Block::best_height(design), 2, [&](Worker& worker) {
    worker.point.begin(design, theta);
    double *firsts = worker.sums.data() + 1, *seconds = firsts + design.width();
    while (worker.next()) {
      rows.derive_curvatures(worker);
      const Range range = worker.block.rows();
      const ConstSpan curvatures = worker.mean_curvatures();
      worker.sums[0] += std::reduce(curvatures.begin(), curvatures.end());
      if (design.sparse() == nullptr) {
        add_rows(firsts, worker.block.dense(), design.centre.data(), curvatures.data());
        add_squares(seconds, worker.block.dense(), design.centre.data(), design.factor.data(),
                    curvatures.data());
        continue;
      }
      design.for_each_entry(range, [&](std::size_t i, std::size_t j, double x) {
        const double curvature = curvatures[i - range.begin], z = x * design.factor[j];
        firsts[j] += curvature * x;
        seconds[j] += curvature * z * z;
      });
    }
  });
}

}  // namespace

Diagonal::Diagonal(Problem& problem, ConstSpan theta)
    : means_(problem.design.width()), curvatures_(means_.size()), inverses_(means_.size()) {
  const StandardDesign& design = problem.design;
  const Span moments = weighted_moments(problem.likelihood, theta);
  curvatures_[0] = row_curvature_ = moments[0];
  if (!(row_curvature_ > 0)) return;
  double in_user_units = 0;
  for (std::size_t j = 1; j < design.width(); ++j) {
    const double first = moments[j] * design.factor[j - 1], square = moments[design.width() + j];
    means_[j] = problem.options.form.intercept ? first / row_curvature_ : 0;
    curvatures_[j] = std::max(square - means_[j] * first, 1e-12 * square);
    in_user_units += curvatures_[j] / design.factor[j - 1] / design.factor[j - 1];
  }
  // With more columns than rows the answer is a sum of rows, and only steps that treat all columns alike
  // in the user's units stay among those sums. Off them, the curvature is the penalty's alone.
  const bool alike = static_cast<double>(design.columns) > problem.targets.rows && problem.options.l1 == 0 &&
                     !problem.may_separate();
  in_user_units /= static_cast<double>(design.columns);
  inverses_[0] = 1 / row_curvature_;
  for (std::size_t j = 1; j < design.width(); ++j) {
    const double own = alike ? in_user_units * design.factor[j - 1] * design.factor[j - 1] : curvatures_[j];
    inverses_[j] = own + problem.l2[j] > 0 ? 1 / (own + 2 * problem.l2[j]) : 0;
  }
}

void Diagonal::solve(Span v, const Flags& fixed) const {
  const std::size_t width = means_.size();
  zero_flagged(v, fixed);
  for (std::size_t first = 0; first < v.size(); first += width) {
    const double level = v[first];
    for (std::size_t j = 0; j < width; ++j) v[first + j] = (v[first + j] - means_[j] * level) * inverses_[j];
  }
  zero_flagged(v, fixed);
  for (std::size_t first = 0; first < v.size(); first += width) {
    if (!fixed[first]) v[first] -= dot(means_, v.subspan(first, width));
  }
}

double Diagonal::fitting_scale(ConstSpan move, ConstSpan change, const Flags& fixed, Span scratch) const {
  copy(scratch, change);
  solve(scratch, fixed);
  const double scale = dot(move, change) / dot(change, scratch);
  return scale > 0 && scale < infinity ? scale : 1;
}

LinearSolve solve_with_hessian(Problem& problem, ConstSpan theta, const Diagonal& diagonal,
                               const Flags& fixed, Vector b, double tolerance, double noise) {
  LinearSolve result{Vector(b.size())};
  Vector direction(b.size()), bent(b.size()), eased(b.size());
  for (double previous = infinity, goal = 0;; ++result.products) {
    copy(eased, b);
    diagonal.solve(eased, fixed);
    const double residual = dot(b, eased);
    if (result.products == 0) goal = std::max(tolerance * tolerance * residual, noise * noise);
    result.finished = residual <= goal;
    if (result.finished || result.products == most_products) return result;
    step_from(direction, eased, residual / previous, direction);
    previous = residual;
    problem.hessian_product(theta, direction, bent);
    const double curvature = dot(direction, bent);
    if (!(curvature > 0)) return result;
    add_scaled(result.solution, residual / curvature, direction);
    add_scaled(b, -residual / curvature, bent);
  }
}

}  // namespace thalweg::glm
