#include "models/glm/diagonal.hpp"

#include <algorithm>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {
namespace {

constexpr std::size_t most_products = 500;

// The mean of h z and then of h z², for each coefficient of one output.
Span weighted_moments(Likelihood& rows, ConstSpan theta) {
  const StandardDesign& design = rows.design();
  return rows.pass(2 * design.width(), Block::best_height(design), 2, [&](Worker& worker) {
    worker.point.begin(design, theta);
    double* sums = worker.sums.data();
    double* curvature = worker.changes.data();
    while (worker.next()) {
      rows.derive_curvatures(worker);
      const Range range = worker.block.rows();
      for (std::size_t i = 0; i < range.size(); ++i) sums[0] += curvature[i] = worker.mean_curvature(i);
      design.for_each_entry(range, [&](std::size_t i, std::size_t j, double x) {
        const double z = x * design.factor[j], weighted = curvature[i - range.begin] * z;
        sums[2 * j + 2] += weighted;
        sums[2 * j + 3] += weighted * z;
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
    const double square = moments[2 * j + 1];
    means_[j] = problem.options.form.intercept ? moments[2 * j] / row_curvature_ : 0;
    curvatures_[j] = std::max(square - means_[j] * moments[2 * j], 1e-12 * square);
    in_user_units += curvatures_[j] / design.factor[j - 1] / design.factor[j - 1];
  }
  // With more columns than rows the answer is a sum of rows, and only steps that treat all columns alike
  // in the user's units stay among those sums. Off them, the curvature is the penalty's alone.
  const bool alike = static_cast<double>(design.columns) > problem.targets.rows && problem.l1.empty() &&
                     !problem.may_separate();
  in_user_units /= static_cast<double>(design.columns);
  inverses_[0] = 1 / row_curvature_;
  for (std::size_t j = 1; j < design.width(); ++j) {
    const double own = alike ? in_user_units * design.factor[j - 1] * design.factor[j - 1] : curvatures_[j];
    inverses_[j] = own + problem.l2[j] > 0 ? 1 / (own + 2 * problem.l2[j]) : 0;
  }
}

void Diagonal::solve(Span v, const Flags& fixed) const {
  for (std::size_t first = 0; first < v.size(); first += means_.size()) {
    const double level = fixed[first] ? 0 : v[first];
    double intercept = level * inverses_[0];
    for (std::size_t j = 1; j < means_.size(); ++j) {
      v[first + j] = fixed[first + j] ? 0 : (v[first + j] - means_[j] * level) * inverses_[j];
      intercept -= means_[j] * v[first + j];
    }
    v[first] = fixed[first] ? 0 : intercept;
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
