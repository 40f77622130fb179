#include "pde/density.hpp"

#include <algorithm>
#include <cmath>

namespace thalweg::pde {
namespace {

constexpr std::size_t most_draws_in_a_cell = 24;
constexpr std::size_t most_halvings = 16;  // Of each axis.
constexpr double base_need = 0.5;          // So that no part goes without points.
// Roots of xᵈ⁺¹ = x + 1. Steps of their inverse powers fill a cube of d dimensions evenly.
constexpr std::array<double, 5> golden_ratios{2, 1.618033988749895, 1.324717957244746, 1.220744084605760,
                                              1.167303978261419};

}  // namespace

Density::Density(std::size_t dimensions) : dimensions_(dimensions), cells_(1) {
  double step = 1;
  for (double& stride : stride_) stride = step /= golden_ratios[dimensions];
}

std::vector<Draw> Density::draw(std::size_t count, Random& random) const {
  if (dimensions_ == 0) return {{.volume = 1}};
  double total_mass = 0;
  for (const Cell& cell : cells_) total_mass += cell.mass;
  std::vector<Draw> draws;
  draws.reserve(count);
  double due = random.uniform();
  for (const Cell& cell : cells_) {
    const double expected = static_cast<double>(count) * cell.mass / total_mass;
    Point within{random.uniform(), random.uniform(), random.uniform(), random.uniform()};
    for (due += expected; due >= 1 && draws.size() < count; --due) {
      Draw& point = draws.emplace_back(Draw{.volume = 1 / expected});
      for (std::size_t axis = 0; axis < dimensions_; ++axis) {
        within[axis] += stride_[axis];
        if (within[axis] >= 1) --within[axis];
        const double s = point.s[axis] = cell.low[axis] + cell.width[axis] * within[axis];
        point.volume *= cell.width[axis] * 6 * s * (1 - s);
      }
    }
  }
  return draws;
}

void Density::adapt(std::vector<Draw> draws) {
  if (dimensions_ == 0) return;
  cells_.clear();
  split({}, draws, 0);
}

void Density::split(Cell cell, std::span<Draw> draws, std::size_t depth) {
  if (draws.size() > most_draws_in_a_cell && depth < most_halvings * dimensions_) {
    const std::size_t axis = depth % dimensions_;
    cell.width[axis] /= 2;
    const double middle = cell.low[axis] + cell.width[axis];
    const auto upper =
        std::partition(draws.begin(), draws.end(), [&](const Draw& point) { return point.s[axis] < middle; });
    split(cell, {draws.begin(), upper}, depth + 1);
    cell.low[axis] = middle;
    split(cell, {upper, draws.end()}, depth + 1);
    return;
  }
  double volume = 1, even_share = 1, squares = 0;
  for (std::size_t axis = 0; axis < dimensions_; ++axis) {
    volume *= crowded(cell.low[axis] + cell.width[axis]) - crowded(cell.low[axis]);
    even_share *= cell.width[axis];
  }
  for (const Draw& point : draws) squares += point.need * point.need;
  const double need = draws.empty() ? 1 : std::sqrt(squares / static_cast<double>(draws.size()));
  cell.mass = volume * need + base_need * even_share;
  cells_.push_back(cell);
}

}  // namespace thalweg::pde
