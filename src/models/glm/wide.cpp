#include "models/glm/wide.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "models/glm/evaluate.hpp"

namespace thalweg::glm {
namespace {

constexpr double most_values_to_fill_in = 1e6;  ///< Of a sparse design.

// Each row less the weighted mean row, times a factor whose square is its weight over the mean weight.
class CentredRows {
 public:
  explicit CentredRows(const Problem& problem)
      : design_(problem.design), factors_(design_.rows), shifts_(design_.columns), means_(design_.columns) {
    const auto share = [&](std::size_t i) { return problem.likelihood.weight(i) / problem.targets.weight; };
    for (std::size_t i = 0; i < design_.rows; ++i)
      factors_[i] = std::sqrt(share(i) * static_cast<double>(design_.rows));
    if (!problem.options.form.intercept) return;
    for_each_entry([&](std::size_t i, std::size_t j, double x) { shifts_[j] += share(i) * x; });
    step_from(means_, shifts_, 1, design_.centre);
  }

  ConstSpan factors() const { return factors_; }
  ConstSpan means() const { return means_; }

  Matrix filled_in() const {
    Matrix rows(design_.rows, design_.columns);
    for_each_entry([&](std::size_t i, std::size_t j, double x) { rows(i, j) = x; });
    for (std::size_t i = 0; i < design_.rows; ++i) {
      add_scaled(rows.row(i), -1, shifts_);
      scale(rows.row(i), factors_[i]);
    }
    return rows;
  }

  LinearFunctions functions() const {
    const auto multiply = [this](ConstSpan v, Span out) {
      std::ranges::fill(out, -dot(shifts_, v));
      for_each_entry([&](std::size_t i, std::size_t j, double x) { out[i] += x * v[j]; });
      for (std::size_t i = 0; i < out.size(); ++i) out[i] *= factors_[i];
    };
    const auto multiply_transposed = [this](ConstSpan u, Span out) {
      copy(out, shifts_);
      scale(out, -dot(factors_, u));
      for_each_entry([&](std::size_t i, std::size_t j, double x) { out[j] += x * factors_[i] * u[i]; });
    };
    return {design_.rows, design_.columns, multiply, multiply_transposed};
  }

 private:
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    design_.for_each_entry({0, design_.rows}, visit);
  }

  const StandardDesign& design_;
  Vector factors_;
  Vector shifts_;  ///< From the design's rough centres to the means.
  Vector means_;
};

}  // namespace

GlmFit fit_wide(Problem& problem) {
  const GlmOptions& options = problem.options;
  const StandardDesign& design = problem.design;
  metrics_at(problem, Vector(problem.user_size()));  // Names a value that is not finite.
  const CentredRows rows(problem);
  const double mean = options.form.intercept ? problem.targets.mean : 0;
  Vector targets(design.rows);
  for (std::size_t i = 0; i < design.rows; ++i)
    targets[i] = rows.factors()[i] * (problem.data.targets[i] - mean);

  const SolveOptions solving{.descent = options.descent, .l2 = options.l2};
  const double values = static_cast<double>(design.rows) * static_cast<double>(design.columns);
  GlmFit fit{design.sparse() != nullptr && values > most_values_to_fill_in
                 ? solve_least_squares(rows.functions(), targets, solving)
                 : solve_least_squares(MatrixView<const double>(rows.filled_in().view()), targets, solving)};
  if (options.form.intercept) fit.parameters.push_back(mean - dot(rows.means(), fit.parameters));
  fit.metrics = metrics_at(problem, fit.parameters);
  return fit;
}

}  // namespace thalweg::glm
