#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/pde/solve.hpp>

#include "pde/pass.hpp"

namespace thalweg::pde {
namespace {

constexpr std::size_t line_points = 512;
constexpr std::size_t map_points = 128;  // Along each side.

// A line, or a map in rows of the second coordinate.
std::vector<Vector> grid_of(const Problem& problem) {
  const std::size_t side = problem.domain.size() == 1 ? line_points : map_points;
  const std::size_t count = problem.domain.size() == 1 ? side : side * side;
  std::vector<Vector> columns(problem.domain.size(), Vector(count));
  for (std::size_t axis = 0; axis < columns.size(); ++axis) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t place = axis == 0 ? i % side : i / side;
      const double share = axis < 2 ? static_cast<double>(place) / static_cast<double>(side - 1) : 0.5;
      columns[axis][i] = problem.domain[axis].low + share * problem.domain[axis].length();
    }
  }
  return columns;
}

// At each point, the largest residual of an equation over the size of its terms on the grid.
Vector residuals_on(const std::vector<Vector>& grid, const Problem& problem, const SolveResult& result) {
  System system(problem);
  system.offsets = result.solution.offsets;
  system.scales = result.solution.scales;
  Vector variables = result.solution.weights;
  for (std::size_t k = 0; k < problem.parameters.size(); ++k) {
    variables.push_back(std::asinh(result.parameters[k] / parameter_unit(problem.parameters[k])));
  }
  const std::size_t count = grid.front().size();
  Vector largest(count), residuals(count);
  for (const Constraint& equation : std::span(system.constraints).first(problem.equations.size())) {
    Pass pass(system, {result.solution.widths, Activation::tanh}, equation);
    double squares = 0;
    for (std::size_t first = 0; first < count; first += block_points) {
      Block block;
      for (std::size_t axis = 0; axis < grid.size(); ++axis) {
        std::copy_n(&grid[axis][first], block_points, block.coordinates[axis].begin());
      }
      pass.prepare(block);
      const Pass::Details details = pass.inspect(variables, block);
      std::ranges::copy(details.residuals, &residuals[first]);
      for (const double size : details.terms) squares += std::isfinite(size) ? size * size : 0;
    }
    const double size = std::sqrt(squares / static_cast<double>(count));
    for (std::size_t i = 0; i < count; ++i) largest[i] = std::max(largest[i], std::abs(residuals[i]) / size);
  }
  return largest;
}

plot::Panel panel_of(const Problem& problem, const std::vector<Vector>& grid, const std::string& title,
                     const std::string& label, const Vector& values) {
  const Coordinate& across = problem.domain[0];
  if (problem.domain.size() == 1) {
    return {.title = title, .x = {across.name}, .y = {label}, .series = {{.x = grid[0], .y = values}}};
  }
  const Coordinate& up = problem.domain[1];
  plot::Field field{{across.low, across.high}, {up.low, up.high}, Matrix(map_points, map_points)};
  std::ranges::copy(values, field.values.values().begin());
  std::string slice;
  for (std::size_t axis = 2; axis < grid.size(); ++axis) {
    slice += fmt::format(", {} = {}", problem.domain[axis].name, rounded(grid[axis][0]));
  }
  return {
      .title = title + slice, .x = {across.name}, .y = {up.name}, .heat_map = plot::HeatMap{field, label}};
}

}  // namespace

plot::Figure figure_of(const Problem& problem, const SolveResult& result) {
  const std::vector<Vector> grid = grid_of(problem);
  const std::vector<Vector> values = evaluate(result.solution, grid);
  plot::Figure figure{.title = problem.equations.front().text + (problem.equations.size() > 1 ? ", …" : "")};
  for (std::size_t k = 0; k < values.size(); ++k) {
    const std::string& name = problem.unknowns[k].text;
    plot::Panel& panel =
        figure.panels.emplace_back(panel_of(problem, grid, "Solution " + name, name, values[k]));
    if (grid.size() == 1 && k < problem.data.values.size() && !problem.data.values[k].empty()) {
      panel.series.push_back(
          {"measured", problem.data.coordinates[0], problem.data.values[k], plot::Mark::points});
    }
  }
  figure.panels.push_back(
      panel_of(problem, grid, "Residual", "relative", residuals_on(grid, problem, result)));
  figure.panels.push_back({.title = "Loss",
                           .x = {"step"},
                           .y = {"", plot::Scale::log},
                           .series = {{.label = "training loss", .y = result.losses},
                                      {"residual on fresh points", result.checked_steps,
                                       result.checked_residuals, plot::Mark::dashed}}});
  return figure;
}

}  // namespace thalweg::pde
