#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/qr.hpp>

#include "models/glm/hessian.hpp"

namespace thalweg {
namespace {

constexpr double most_operations = 2e12;

// The triangle of the weighted rows of the free coefficients, with the targets beside them.
TriangularFactor fold_rows(const glm::Problem& problem, const glm::Indices& free) {
  const glm::StandardDesign& design = problem.design;
  std::vector<std::size_t> place(problem.size(), free.size());
  for (std::size_t a = 0; a < free.size(); ++a) place[free[a]] = a;
  TriangularFactor factor(free.size() + 1);
  Matrix block(glm::Block::most_rows, free.size() + 1);
  Vector roots(block.rows());
  for (std::size_t first = 0; first < design.rows; first += block.rows()) {
    const std::size_t count = std::min(block.rows(), design.rows - first);
    std::ranges::fill(block.values(), 0.0);
    design.for_each_entry({first, first + count}, [&](std::size_t i, std::size_t j, double x) {
      block(i - first, place[j + 1]) = x * design.factor[j];
    });
    for (std::size_t i = 0; i < count; ++i) {
      block(i, place[0]) = 1;
      // Written last, over the held columns that were sent here.
      block(i, free.size()) = problem.likelihood.target(first + i);
      roots[i] = std::sqrt(problem.likelihood.weight(first + i) / problem.targets.weight);
    }
    factor.add_rows(MatrixView<const double>(block.view().middle_rows(0, count)), {}, roots);
  }
  factor.merge(*design.ranks);
  Vector penalty(free.size() + 1);
  for (std::size_t a = 0; a < free.size(); ++a) penalty[a] = std::sqrt(problem.l2[free[a]]);
  factor.add_diagonal(penalty);
  return factor;
}

// A coefficient that should be zero is compared with the size at which it would start to matter.
double largest_difference(const glm::Problem& problem, ConstSpan exact, ConstSpan found) {
  double largest = 0;
  for (std::size_t j = 0; j < exact.size(); ++j) {
    const double negligible =
        1e-6 * problem.unit() * (j < problem.design.columns ? problem.design.factor[j] : 1);
    const double difference = std::abs(found[j] - exact[j]) / std::max(std::abs(exact[j]), negligible);
    if (!(difference <= largest)) largest = difference;
  }
  return largest;
}

}  // namespace

ClosedForm closed_form(const Observations& data, const GlmOptions& options, const GlmFit& fit) {
  if (options.form.family != Family::linear || options.l1 > 0) {
    throw Error("Only a linear model without an L1 penalty has a closed form.");
  }
  glm::Problem problem(data, options);
  problem.hold(fit.redundant);
  const glm::Indices free = problem.free_coefficients();
  const auto size = static_cast<double>(free.size());
  if (free.size() > 3 * glm::most_dense_coefficients ||
      size * size * problem.targets.rows > most_operations) {
    throw Error(fmt::format("The closed form would take too long for {} and {}.",
                            counted(problem.design.total_rows, "row"), counted(free.size(), "coefficient")));
  }
  const TriangularFactor factor = fold_rows(problem, free);
  const Vector solution = free.empty() ? Vector() : PivotedQr(factor.leading()).solve(factor.right_side());
  Vector theta(problem.size());
  for (std::size_t a = 0; a < free.size(); ++a) theta[free[a]] = solution[a];
  ClosedForm exact{Vector(problem.user_size())};
  problem.to_user(theta, exact.parameters);
  exact.difference = largest_difference(problem, exact.parameters, fit.parameters);
  return exact;
}

}  // namespace thalweg
