#include "models/glm/wide_start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/descent/descent.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/newton_stepper.hpp"
#include "models/glm/normal_equations.hpp"
#include "models/glm/wide_rows.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t most_rows = 2048;
// The products of so many rows with all rows take as long as a pass.
constexpr double rows_for_a_pass = 33;
constexpr std::size_t least_rows_for_single = 600;
constexpr std::size_t most_steps = 2000;

// L-BFGS needs passes in proportion to the root of the condition number, which is about one row's curvature
// over the penalty's.
bool pays(const Problem& problem) {
  const StandardDesign& design = problem.design;
  const GlmOptions& options = problem.options;
  if (design.ranks->count() > 1 || options.l2 == 0 || options.l1 > 0 || options.validation) return false;
  const bool bounded = !problem.l1.empty();
  if (bounded && !problem.quadratic()) return false;
  if (design.sparse() != nullptr) return bounded && design.columns > 2 * design.rows;
  // Under a bound, L-BFGS crawls even on a design that is only a little wider than tall.
  if (design.rows > most_rows || design.columns < design.rows * (bounded ? 7 : 10) / 5 + 100) return false;
  const std::size_t taken = std::min<std::size_t>(design.rows, 4);
  double square = 0;
  design.for_each_entry({0, taken}, [&](std::size_t, std::size_t, double x) { square += x * x; });
  const Family family = options.form.family;
  const double curvature = family == Family::linear     ? 2
                           : family == Family::logistic ? 0.25
                                                        : problem.targets.mean;
  const auto rows = static_cast<double>(design.rows);
  const double condition = 1 + curvature * square / static_cast<double>(taken) / (2 * options.l2 * rows);
  return 8 * std::sqrt(condition) > 8 + rows / rows_for_a_pass;
}

// Overwrites the products with L, where L Lᵀ is they plus a share of their mean diagonal entry, as rows may
// depend on each other. Returns false if a pivot's square is under `least_pivot` times its entry.
bool take_root(Matrix& products, double share, double least_pivot) {
  Vector diagonal(products.rows());
  for (std::size_t i = 0; i < diagonal.size(); ++i) diagonal[i] = products(i, i);
  const double mean = std::reduce(diagonal.begin(), diagonal.end()) / static_cast<double>(diagonal.size());
  for (std::size_t i = 0; i < diagonal.size(); ++i) products(i, i) += share * mean;
  if (!cholesky(products)) return false;
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    if (products(i, i) * products(i, i) < least_pivot * diagonal[i]) return false;
    std::ranges::fill(products.row(i).subspan(i + 1), 0.0);
  }
  return true;
}

Matrix root_of_products(const Problem& problem, const WideRows& rows) {
  // Single precision halves the work and leaves the run a few steps, as well-fitted rows have little
  // curvature.
  if (problem.options.form.family == Family::logistic && problem.design.rows >= least_rows_for_single) {
    if (Matrix root = rows.gram<float>(); take_root(root, 0, 1e-2)) return root;
  }
  const Matrix products = rows.gram<double>();
  for (const double share : {1e-14, 1e-11}) {
    if (Matrix root = products; take_root(root, share, 0)) return root;
  }
  return {};
}

// Coefficients c of the square design L have the scores and the length of x = AᵀL⁻ᵀc, so the fits agree.
Vector by_square_design(const Problem& problem) {
  const StandardDesign& design = problem.design;
  const WideRows rows(design);
  const Matrix root = root_of_products(problem, rows);
  if (root.rows() == 0) return {};
  const GlmOptions& given = problem.options;
  const GlmOptions options{.form = given.form, .l2 = given.l2, .accuracy = given.accuracy / 1000};
  Problem square({root.view(), problem.data.targets, problem.data.weights}, options);
  NewtonStepper stepper(square, {});
  Descent(stepper, options.descent, most_steps).run();

  const std::size_t outputs = given.form.outputs(), run = square.user_size() / outputs;
  const ConstSpan found = stepper.point();
  Matrix u(outputs, design.rows), x(outputs, design.columns), no_scores;
  for (std::size_t k = 0; k < outputs; ++k) {
    copy(u.row(k), found.subspan(k * run, design.rows));
    upper_solve(root, u.row(k));
  }
  rows.combine_and_score(u, x, no_scores);
  Vector theta(problem.size());
  for (std::size_t k = 0; k < outputs; ++k) {
    const Span own = Span(theta).subspan(k * design.width());
    own[0] = given.form.intercept ? found[k * run + design.rows] : 0;
    for (std::size_t j = 0; j < design.columns; ++j) own[j + 1] = x(k, j) / design.factor[j];
  }
  problem.fix_classes(theta);
  return theta;
}

}  // namespace

Vector wide_start(const Problem& problem) {
  if (!pays(problem)) return {};
  if (!problem.quadratic()) return by_square_design(problem);
  if (!problem.l1.empty()) {
    const Vector coefficients = positive_by_rows(problem);
    return coefficients.empty() ? Vector() : problem.to_standard(coefficients);
  }
  const auto found = solve_by_rows(problem, {problem.data.targets.data(), problem.design.rows, 1});
  return found ? problem.to_standard(found->coefficients.row(0)) : Vector();
}

}  // namespace thalweg::glm
