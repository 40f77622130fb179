#include "pde/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

using Kind = Constraint::Kind;

// An unknown that hardly varies is judged as if it varied by this share of its size.
constexpr double least_spread = 1e-3;

std::optional<std::size_t> time_axis_of(const System& system) {
  if (system.constraints.back().kind == Kind::measurement) return {};
  for (std::size_t axis = 0; axis < system.problem.domain.size(); ++axis) {
    const Coordinate& range = system.problem.domain[axis];
    bool at_start = false, elsewhere = range.periodic;
    for (const Face& face : system.faces) (face.high ? elsewhere : at_start) |= face.axis == axis;
    for (const Constraint& constraint : system.constraints) {
      if (constraint.fixed[axis]) (constraint.fixed[axis] == range.low ? at_start : elsewhere) = true;
    }
    if (at_start && !elsewhere) return axis;
  }
  return {};
}

void add_point(std::vector<Block>& blocks, std::size_t constraint, const Point& point, double weight,
               double measured = 0) {
  if (blocks.empty() || blocks.back().constraint != constraint || blocks.back().count == block_points) {
    Block& block = blocks.emplace_back(Block{.constraint = constraint});
    for (std::size_t axis = 0; axis < most_coordinates; ++axis) block.coordinates[axis].fill(point[axis]);
  }
  Block& block = blocks.back();
  for (std::size_t axis = 0; axis < most_coordinates; ++axis)
    block.coordinates[axis][block.count] = point[axis];
  block.measured[block.count] = measured;
  block.weights[block.count++] = weight;
}

// What one block adds to a survey. Its weights are volumes.
struct Tally {
  Row residuals;
  Row terms;
  Vector slope_squares;
  Vector sums;  // Of each unknown.
  Vector squares;
};

double weighted_squares(const Block& block, const double* values) {
  double sum = 0;
  for (std::size_t i = 0; i < block_points; ++i) sum += block.weights[i] * values[i] * values[i];
  return sum;
}

Tally tally_of(const Pass::Details& details, const Block& block, const Constraint& constraint) {
  Tally tally{details.residuals, details.terms};
  for (std::size_t k = 0; k < constraint.derivatives.size(); ++k) {
    tally.slope_squares.push_back(weighted_squares(block, &details.slopes(k, 0)));
  }
  for (std::size_t unknown = 0; unknown < details.unknowns->rows(); ++unknown) {
    tally.sums.push_back(dot(block.weights, details.unknowns->at(0, unknown)));
    tally.squares.push_back(weighted_squares(block, details.unknowns->at(0, unknown).data()));
  }
  return tally;
}

Finding finding_of(std::span<const Block> blocks, std::span<const Tally> tallies) {
  Finding finding{.slopes = Vector(tallies.front().slope_squares.size())};
  double worst = -1;
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    finding.residual += weighted_squares(blocks[b], tallies[b].residuals.data());
    finding.mean_residual += dot(blocks[b].weights, tallies[b].residuals);
    finding.terms += weighted_squares(blocks[b], tallies[b].terms.data());
    add_scaled(finding.slopes, 1, tallies[b].slope_squares);
    for (std::size_t i = 0; i < blocks[b].count; ++i) {
      const double size = std::abs(tallies[b].residuals[i]);
      if (size <= worst) continue;
      worst = std::isnan(size) ? infinity : size;
      for (std::size_t axis = 0; axis < most_coordinates; ++axis) {
        finding.worst_point[axis] = blocks[b].coordinates[axis][i];
      }
    }
  }
  finding.residual = std::sqrt(finding.residual);
  finding.terms = std::sqrt(finding.terms);
  for (double& slope : finding.slopes) slope = std::sqrt(slope);
  return finding;
}

// Points are needed where the residual is large (Wu et al., 2023). They are also needed where the terms are,
// as at a front, whose residual would grow again if the points left it.
void set_needs(std::vector<Draw>& draws, std::span<const Tally> tallies) {
  for (const auto& [row, share] : {std::pair{&Tally::residuals, 0.7}, {&Tally::terms, 0.3}}) {
    const auto size = [&, row = row](std::size_t i) {
      return std::abs((tallies[i / block_points].*row)[i % block_points]);
    };
    double mean = 0;
    for (std::size_t i = 0; i < draws.size(); ++i) mean += draws[i].volume * size(i);
    if (!(mean > 0 && mean < infinity)) continue;
    for (std::size_t i = 0; i < draws.size(); ++i) draws[i].need += share * size(i) / mean;
  }
}

// The terms of `u_x = 0` vanish with its residual. So a size is at least that of the smallest term, were each
// unknown to change by its spread across the domain. That alone serves for a condition on values, so that
// the zero of a temperature scale does not matter.
double size_of(const Problem& problem, const Constraint& constraint, const Finding& finding,
               ConstSpan spreads) {
  double least = infinity;
  for (std::size_t k = 0; k < finding.slopes.size(); ++k) {
    const Derivative& derivative = constraint.derivatives[k];
    const double size =
        finding.slopes[k] * spreads[derivative.unknown] * unit_derivative(problem, derivative.orders);
    if (size > 0) least = std::min(least, size);
  }
  if (least == infinity) return finding.terms > 0 ? finding.terms : 1;
  const bool on_values = constraint.kind != Kind::equation && constraint.basis.size() == 1;
  return on_values ? least : std::max(least, finding.terms);
}

void conclude(Survey& survey, const System& system, std::span<const Tally> first_equation) {
  Vector spreads(system.scales.size());
  for (std::size_t unknown = 0; unknown < spreads.size(); ++unknown) {
    double mean = 0, square = 0;
    for (const Tally& tally : first_equation) {
      mean += tally.sums[unknown];
      square += tally.squares[unknown];
    }
    survey.magnitudes.push_back(std::sqrt(square));
    spreads[unknown] = std::max(std::sqrt(std::max(square - mean * mean, 0.0)),
                                least_spread * std::max(std::sqrt(square), system.scales[unknown]));
  }
  for (std::size_t index = 0; index < system.constraints.size(); ++index) {
    Finding& finding = survey.findings[index];
    finding.size = size_of(system.problem, system.constraints[index], finding, spreads);
    if (system.constraints[index].kind == Kind::measurement) {
      survey.misfit = std::max(survey.misfit.value_or(0), finding.relative());
    } else if (finding.relative() > survey.residual) {
      survey.residual = finding.relative();
      survey.worst = index;
    }
  }
}

// Scales the weights to add up to 1.
void normalize(std::span<Block> blocks) {
  double sum = 0;
  for (const Block& block : blocks) sum = std::accumulate(block.weights.begin(), block.weights.end(), sum);
  for (Block& block : blocks) scale(block.weights, 1 / sum);
}

}  // namespace

double unit_derivative(const Problem& problem, const Orders& orders) {
  double size = 1;
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    size /= std::pow(problem.domain[axis].length(), orders[axis]);
  }
  return size;
}

Sampler::Sampler(const System& system, std::uint64_t seed)
    : system_(system), random_(seed), time_axis_(time_axis_of(system)) {
  for (const Constraint& constraint : system.constraints) {
    const auto fixed =
        std::ranges::count_if(constraint.fixed, [](const auto& value) { return value.has_value(); });
    densities_.emplace_back(system.problem.domain.size() - fixed);
  }
}

Point Sampler::place(const Constraint& constraint, const Draw& draw) const {
  Point point{};
  std::size_t next = 0;
  for (std::size_t axis = 0; axis < system_.problem.domain.size(); ++axis) {
    const Coordinate& range = system_.problem.domain[axis];
    const double length = axis == time_axis_ ? horizon_ * range.length() : range.length();
    const std::optional<double>& fixed = constraint.fixed[axis];
    point[axis] = fixed ? *fixed : range.low + length * crowded(draw.s[next++]);
  }
  return point;
}

void Sampler::add_measurements(std::vector<Block>& blocks, std::size_t constraint) const {
  const Samples& data = system_.problem.data;
  const Vector& values = data.values[system_.constraints[constraint].derivatives.front().unknown];
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) continue;
    Point point{};
    for (std::size_t axis = 0; axis < data.coordinates.size(); ++axis)
      point[axis] = data.coordinates[axis][row];
    add_point(blocks, constraint, point, 1, values[row]);
  }
}

// `count` is for an equation. A face needs fewer, by the number of its dimensions.
std::vector<Draw> Sampler::add_blocks(std::vector<Block>& blocks, std::size_t constraint, std::size_t count) {
  const Constraint& source = system_.constraints[constraint];
  if (source.kind == Kind::measurement) {
    add_measurements(blocks, constraint);
    return {};
  }
  const Density& density = densities_[constraint];
  if (source.kind == Kind::condition) count /= density.dimensions() == 1 ? 12 : 8;
  std::vector<Draw> draws = density.draw((count / block_points + 1) * block_points, random_);
  for (const Draw& draw : draws) add_point(blocks, constraint, place(source, draw), draw.volume);
  return draws;
}

Survey Sampler::survey(Passes& passes, ConstSpan variables, std::size_t count) {
  Survey survey;
  std::vector<Tally> first_equation;
  for (std::size_t index = 0; index < system_.constraints.size(); ++index) {
    std::vector<Block> blocks;
    std::vector<Draw> draws = add_blocks(blocks, index, count);
    normalize(blocks);
    std::vector<Tally> tallies(blocks.size());
    passes.for_each(blocks, [&](std::size_t b, Pass& pass) {
      pass.prepare(blocks[b]);
      tallies[b] = tally_of(pass.inspect(variables, blocks[b]), blocks[b], system_.constraints[index]);
      for (Jets* jets : {&blocks[b].inputs, &blocks[b].base, &blocks[b].envelope}) *jets = {};
    });
    survey.findings.push_back(finding_of(blocks, tallies));
    set_needs(draws, tallies);
    densities_[index].adapt(std::move(draws));
    if (index == 0) first_equation = std::move(tallies);
  }
  conclude(survey, system_, first_equation);
  return survey;
}

std::vector<Block> Sampler::training_blocks(Passes& passes, const Survey& survey, std::size_t count,
                                            double data_weight) {
  std::vector<Block> blocks;
  for (std::size_t index = 0; index < system_.constraints.size(); ++index) {
    const std::size_t first = blocks.size();
    add_blocks(blocks, index, count / system_.problem.equations.size());
    const std::span<Block> added = std::span(blocks).subspan(first);
    normalize(added);
    const double factor = system_.constraints[index].kind == Kind::measurement ? data_weight : 1;
    for (Block& block : added) {
      for (double& weight : block.weights) weight = factor * std::sqrt(weight) / survey.findings[index].size;
    }
  }
  passes.prepare(blocks);
  return blocks;
}

Point Sampler::needy_point() {
  const std::vector<Draw> draws = densities_.front().draw(block_points, random_);
  return place(system_.constraints.front(), draws[random_.below(draws.size())]);
}

}  // namespace thalweg::pde
