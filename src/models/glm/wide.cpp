#include "models/glm/wide.hpp"

#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "models/glm/centred_rows.hpp"
#include "models/glm/evaluate.hpp"

namespace thalweg::glm {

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
  GlmFit fit{!rows.may_fill_in()
                 ? solve_least_squares(rows.functions(), targets, solving)
                 : solve_least_squares(MatrixView<const double>(rows.filled_in().view()), targets, solving)};
  if (options.form.intercept) fit.parameters.push_back(mean - dot(rows.means(), fit.parameters));
  fit.metrics = metrics_at(problem, fit.parameters);
  return fit;
}

}  // namespace thalweg::glm
