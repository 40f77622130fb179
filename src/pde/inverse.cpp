#include "pde/inverse.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

constexpr std::size_t most_probes = 500;
constexpr double least_correlation = 0.5;
constexpr double least_standard_errors = 3;

constexpr std::size_t slope_points = 512;
constexpr double least_own_effect = 1e-7;

// The nearest of `rows` at another place, so that a row that was entered twice is no pattern.
std::optional<std::size_t> neighbour_of(std::size_t row, const std::vector<std::size_t>& rows,
                                        const Samples& data, const std::vector<Coordinate>& domain) {
  std::optional<std::size_t> nearest;
  double least = infinity;
  for (const std::size_t other : rows) {
    double distance = 0;
    for (std::size_t axis = 0; axis < domain.size(); ++axis) {
      const Vector& column = data.coordinates[axis];
      distance += std::abs(column[other] - column[row]) / domain[axis].length();
    }
    if (distance == 0 || distance >= least) continue;
    least = distance;
    nearest = other;
  }
  return nearest;
}

// A row for each parameter: the slopes by it of the weighted residuals.
Matrix effects_of_parameters(const System& system, const Weights& weights, const Survey& survey) {
  Passes passes(system, weights.shape);
  const std::vector<Block> blocks = Sampler(system, 0).training_blocks(passes, survey, slope_points, 0);
  Matrix effects(system.problem.parameters.size(), blocks.size() * block_points);
  passes.for_each(blocks, [&](std::size_t index, Pass& pass) {
    const Block& block = blocks[index];
    const Pass::Details details = pass.inspect(weights.variables, block);
    const std::size_t first = system.constraints[block.constraint].derivatives.size();
    for (std::size_t k = 0; k < effects.rows(); ++k) {
      for (std::size_t i = 0; i < block.count; ++i) {
        effects(k, index * block_points + i) = block.weights[i] * details.slopes(first + k, i);
      }
    }
  });
  return effects;
}

}  // namespace

bool misses_in_a_pattern(const Solution& solution, const Samples& data, std::size_t unknown) {
  Vector misses = evaluate(solution, data.coordinates)[unknown];
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < misses.size(); ++row) {
    misses[row] -= data.values[unknown][row];
    if (!std::isnan(misses[row])) rows.push_back(row);
  }
  Vector here, nearby;
  for (std::size_t k = 0; k < rows.size(); k += rows.size() / most_probes + 1) {
    if (const auto neighbour = neighbour_of(rows[k], rows, data, solution.frame.domain)) {
      here.push_back(misses[rows[k]]);
      nearby.push_back(misses[*neighbour]);
    }
  }
  if (here.empty()) return false;
  const double by_chance = least_standard_errors / std::sqrt(static_cast<double>(here.size()));
  return dot(here, nearby) > std::max(least_correlation, by_chance) * norm(here) * norm(nearby);
}

// By Gram-Schmidt: what is left of each effect once the earlier ones are taken out.
std::vector<std::string> redundant_parameters(const System& system, const Weights& weights,
                                              const Survey& survey) {
  if (system.problem.parameters.empty()) return {};
  Matrix effects = effects_of_parameters(system, weights, survey);
  std::vector<std::string> names;
  for (std::size_t k = 0; k < effects.rows(); ++k) {
    const Span effect = effects.row(k);
    const double whole = norm(effect);
    for (std::size_t j = 0; j < k; ++j) add_scaled(effect, -dot(effect, effects.row(j)), effects.row(j));
    const double own = norm(effect);
    const bool redundant = own <= least_own_effect * whole;
    if (redundant) names.push_back(system.problem.parameters[k].name);
    scale(effect, redundant ? 0 : 1 / own);
  }
  return names;
}

}  // namespace thalweg::pde
