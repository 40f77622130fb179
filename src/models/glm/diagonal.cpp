#include "models/glm/diagonal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {
namespace {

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
  for (std::size_t first = 0; first < v.size(); first += width) {
    const Span own = v.subspan(first, width);
    const std::uint8_t* is_fixed = &fixed[first];
    const double level = is_fixed[0] ? 0 : own[0];
    for (std::size_t j = 0; j < width; ++j) own[j] = (own[j] - means_[j] * level) * inverses_[j];
    for (std::size_t j = 0; j < width; ++j) own[j] = is_fixed[j] ? 0 : own[j];
    if (!is_fixed[0]) own[0] -= dot(means_, own);
  }
}

double Diagonal::inverse_length(ConstSpan v, const Flags& fixed) const {
  Vector eased(v.begin(), v.end());
  solve(eased, fixed);
  return std::sqrt(std::abs(dot(v, eased)));
}

double Diagonal::fitting_scale(ConstSpan move, ConstSpan change, const Flags& fixed, Span scratch) const {
  copy(scratch, change);
  solve(scratch, fixed);
  const double scale = dot(move, change) / dot(change, scratch);
  return scale > 0 && scale < infinity ? scale : 1;
}

void Diagonal::spread(Span draws, const Flags& fixed) const {
  for (std::size_t j = 0; j < draws.size(); ++j)
    draws[j] = fixed[j] ? 0 : draws[j] / std::sqrt(inverses_[j]) + means_[j] * draws[0];
}

Vector Diagonal::inverse_diagonal() const {
  Vector entries = inverses_;
  for (std::size_t j = 1; j < entries.size(); ++j) entries[0] += means_[j] * means_[j] * inverses_[j];
  return entries;
}

}  // namespace thalweg::glm
