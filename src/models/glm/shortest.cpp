#include "models/glm/shortest.hpp"

#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "models/glm/evaluate.hpp"
#include "models/glm/wide_rows.hpp"

namespace thalweg::glm {
namespace {

// P F A
Matrix centred_rows(const WideRows& rows, ConstSpan factors, ConstSpan means) {
  Matrix centred = rows.filled_in();
  for (std::size_t i = 0; i < centred.rows(); ++i) {
    add_scaled(centred.row(i), -1, means);
    scale(centred.row(i), factors[i]);
  }
  return centred;
}

}  // namespace

GlmFit fit_shortest(Problem& problem) {
  const GlmOptions& options = problem.options;
  const StandardDesign& design = problem.design;
  metrics_at(problem, Vector(problem.user_size()));  // Names a value that is not finite.
  WideRows rows(design);
  const RowCentring centring(problem);
  Vector targets(problem.data.targets.begin(), problem.data.targets.end());
  const double mean = centring.apply(targets);
  Vector amounts(design.rows), means(design.columns);
  for (std::size_t i = 0; i < design.rows; ++i)
    amounts[i] = problem.likelihood.weight(i) / problem.targets.weight;
  if (options.form.intercept) rows.combine(amounts, means);

  const auto multiply = [&](ConstSpan x, Span out) {
    rows.score(x, out);
    centring.apply(out);
  };
  const auto multiply_transposed = [&](ConstSpan u, Span out) {
    copy(amounts, u);
    centring.apply_transposed(amounts);
    rows.combine(amounts, out);
  };
  const SolveOptions solving{.descent = options.descent, .l2 = options.l2};
  const LinearFunctions functions{design.rows, design.columns, multiply, multiply_transposed};
  const Matrix dense = rows.is_dense() ? centred_rows(rows, centring.factors(), means) : Matrix();
  GlmFit fit{rows.is_dense() ? solve_least_squares(dense.view(), targets, solving)
                             : solve_least_squares(functions, targets, solving)};
  add_scaled(means, 1, design.centre);
  if (options.form.intercept) fit.parameters.push_back(mean - dot(means, fit.parameters));
  fit.metrics = metrics_at(problem, fit.parameters);
  return fit;
}

}  // namespace thalweg::glm
