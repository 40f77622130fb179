#include <thalweg/pde/solution.hpp>

#include <algorithm>
#include <cmath>

#include <thalweg/base/parallel.hpp>
#include <thalweg/io/csv_writer.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "pde/pass.hpp"

namespace thalweg::pde {
namespace {

// A periodic coordinate is brought into its range, where the faces' formulas are meant.
double within(const Coordinate& range, double value) {
  if (!range.periodic || (value >= range.low && value <= range.high)) return value;
  return value - range.length() * std::floor((value - range.low) / range.length());
}

Shape shape_in(const Solution& solution) { return {solution.widths, Activation::tanh}; }

System system_of(const Solution& solution) {
  System system(solution.frame, 0);
  const Shape shape = shape_in(solution);
  shape.validate();
  const std::size_t unknowns = solution.frame.unknowns.size();
  if (!system.constraints.empty() || shape.inputs() != input_count(solution.frame) ||
      shape.outputs() != unknowns || shape.parameter_count() != solution.weights.size() ||
      solution.offsets.size() != unknowns || solution.scales.size() != unknowns) {
    throw Error("The network, the unknowns and the conditions of the solution do not fit together.");
  }
  system.offsets = solution.offsets;
  system.scales = solution.scales;
  return system;
}

}  // namespace

void validate(const Solution& solution) { system_of(solution); }

std::vector<Vector> evaluate(const Solution& solution, const std::vector<Vector>& coordinates) {
  const System system = system_of(solution);
  check_points(solution.frame, coordinates);
  const std::size_t rows = coordinates.front().size();
  std::vector<Vector> values(system.scales.size(), Vector(rows));
  const JetBasis values_only({});
  const std::size_t parts = part_count(rows * solution.weights.size());
  parallel_for(parts, [&](std::size_t part) {
    Unknowns unknowns(system, shape_in(solution), values_only);
    const Range range = part_of(rows, parts, part, block_points);
    for (std::size_t first = range.begin; first < range.end; first += block_points) {
      Block block{.count = std::min(block_points, range.end - first)};
      for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
        for (std::size_t i = 0; i < block.count; ++i) {
          block.coordinates[axis][i] = within(solution.frame.domain[axis], coordinates[axis][first + i]);
        }
      }
      unknowns.prepare(block);
      const Jets& jets = unknowns.forward(solution.weights, block);
      for (std::size_t k = 0; k < values.size(); ++k)
        std::copy_n(jets.at(0, k).data(), block.count, &values[k][first]);
    }
  });
  return values;
}

double relative_error(const Solution& solution, const Samples& reference) {
  check_samples(solution.frame, reference);
  const std::vector<Vector> values = evaluate(solution, reference.coordinates);
  Vector errors, given;
  for (std::size_t k = 0; k < values.size(); ++k) {
    for (std::size_t row = 0; row < reference.values[k].size(); ++row) {
      if (std::isnan(reference.values[k][row])) continue;
      given.push_back(reference.values[k][row]);
      errors.push_back(values[k][row] - given.back());
    }
  }
  return norm(errors) / norm(given);
}

void write_values(const Solution& solution, const std::vector<Vector>& coordinates, OutputFile& out) {
  const std::vector<Vector> values = evaluate(solution, coordinates);
  CsvWriter csv;
  for (const Coordinate& range : solution.frame.domain) csv.label(range.name);
  for (const Statement& unknown : solution.frame.unknowns) csv.label(unknown.text);
  csv.end_row();
  for (std::size_t row = 0; row < values.front().size(); ++row) {
    for (const Vector& column : coordinates) csv.number(column[row]);
    for (const Vector& column : values) csv.number(column[row]);
    csv.end_row();
    out.write(csv.take());
  }
  out.write(csv.take());
}

}  // namespace thalweg::pde
