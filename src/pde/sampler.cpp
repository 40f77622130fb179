#include "pde/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

using Kind = Constraint::Kind;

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

// Scales the weights to add up to 1.
void normalize(std::span<Block> blocks) {
  double sum = 0;
  for (const Block& block : blocks) sum = std::accumulate(block.weights.begin(), block.weights.end(), sum);
  for (Block& block : blocks) scale(block.weights, 1 / sum);
}

}  // namespace

Sampler::Sampler(const System& system, std::uint64_t seed)
    : system_(system), first_scales_(system.scales), random_(seed), time_axis_(time_axis_of(system)) {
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

// From 0 to 1 at the horizon.
double Sampler::time_of(const Block& block, std::size_t point) const {
  if (!time_axis_) return 0;
  const Coordinate& time = system_.problem.domain[*time_axis_];
  return (block.coordinates[*time_axis_][point] - time.low) / (horizon_ * time.length());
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
    for (std::size_t b = 0; b < blocks.size() && index < system_.problem.equations.size(); ++b) {
      for (std::size_t i = 0; i < blocks[b].count; ++i) {
        survey.findings.back().timeline.add(time_of(blocks[b], i), blocks[b].weights[i],
                                            tallies[b].residuals[i], tallies[b].terms[i]);
      }
    }
    set_needs(draws, tallies);
    densities_[index].adapt(std::move(draws));
    if (index == 0) first_equation = std::move(tallies);
  }
  conclude(survey, system_, first_scales_, first_equation);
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
    const Kind kind = system_.constraints[index].kind;
    const Finding& finding = survey.findings[index];
    const Timeline& timeline = survey.findings[kind == Kind::equation ? index : 0].timeline;
    for (Block& block : added) {
      for (std::size_t i = 0; i < block.count; ++i) {
        const double factor = kind == Kind::measurement ? data_weight : timeline.emphasis(time_of(block, i));
        block.weights[i] = factor * std::sqrt(block.weights[i]) / finding.size;
      }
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
