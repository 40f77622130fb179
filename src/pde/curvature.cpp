#include "pde/curvature.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <thalweg/base/random.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

// Of the largest eigenvalue: rounding hides any that are smaller.
constexpr double resolution = 1e-14;

// The largest eigenvalue of a symmetric map, from below.
template <class Map>
double power_iteration(std::size_t size, int rounds, const Map& map) {
  Random random(1);
  Vector direction(size);
  for (double& entry : direction) entry = random.normal();
  for (int round = 0; round < rounds; ++round) {
    scale(direction, 1 / norm(direction));
    map(direction);
  }
  return norm(direction);
}

}  // namespace

Analysis curvature_at(ResidualProblem& problem, ConstSpan variables) {
  const std::size_t size = variables.size();
  Matrix gram(size, size);
  Vector work(size);
  Analysis analysis{.loss = problem.linearize(variables, gram, work)};
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) gram(j, i) = gram(i, j);
  }
  const double largest = power_iteration(size, 20, [&](Span direction) {
    multiply(work, gram, direction);
    copy(direction, work);
  });
  Curvature& curvature = analysis.curvature;
  curvature.max = 2 * largest;
  for (std::size_t i = 0; i < size; ++i) gram(i, i) += resolution * largest;
  if (!(largest > 0 && largest < infinity)) return analysis;
  const auto invert = [&](Span direction) { cholesky_solve(gram, direction); };
  curvature.min = cholesky(gram) ? 2 / power_iteration(size, 4, invert) : resolution * curvature.max;
  curvature.min_is_bound = true;
  curvature.condition_number = curvature.max / curvature.min;
  curvature.rate_limit = 2 / curvature.max;
  analysis.message = fmt::format(
      "The Gauss-Newton curvature runs from at most {} to {}, so the condition number is at least {}: "
      "gradient "
      "descent needs about that many steps for each digit in the gentlest direction.",
      rounded(curvature.min, 2), rounded(curvature.max, 2), rounded(*curvature.condition_number, 2));
  return analysis;
}

}  // namespace thalweg::pde
