#include "pde/survey.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

using Kind = Constraint::Kind;

// An unknown that hardly varies is judged as if it varied by this share of its scale, or of its size.
constexpr double least_spread = 1e-3;
constexpr double least_spread_of_size = 1e-6;

// Terms that cancel whatever the solution does, as in `101325 - p`, say nothing of how well it is known. So
// the terms count for at most this multiple of their part that varies.
constexpr double most_cancellation = 3;

double weighted_squares(const Block& block, const double* values) {
  double sum = 0;
  for (std::size_t i = 0; i < block_points; ++i) sum += block.weights[i] * values[i] * values[i];
  return sum;
}

// The terms of `u_x = 0` vanish with its residual. So a size is at least that of the smallest term, were each
// unknown to change by its spread across the domain. That alone serves for a condition on values, so that
// the zero of a temperature scale does not matter.
double size_of(const Problem& problem, const Constraint& constraint, const Finding& finding,
               ConstSpan spreads) {
  double least = infinity, varying = std::hypot(finding.rates, finding.residual);
  for (std::size_t k = 0; k < finding.slopes.size(); ++k) {
    const Derivative& derivative = constraint.derivatives[k];
    const double size =
        finding.slopes[k] * spreads[derivative.unknown] * unit_derivative(problem, derivative.orders);
    if (size > 0) least = std::min(least, size);
    if (total(derivative.orders) == 0) varying = std::hypot(varying, size);
  }
  if (least == infinity) return finding.terms > 0 ? finding.terms : 1;
  const bool on_values = constraint.kind != Kind::equation && constraint.basis.size() == 1;
  return on_values ? least : std::max(least, std::min(finding.terms, most_cancellation * varying));
}

}  // namespace

double unit_derivative(const Problem& problem, const Orders& orders) {
  double size = 1;
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    size /= std::pow(problem.domain[axis].length(), orders[axis]);
  }
  return size;
}

Tally tally_of(const Pass::Details& details, const Block& block, const Constraint& constraint) {
  Tally tally{details.residuals, details.terms};
  for (std::size_t k = 0; k < constraint.derivatives.size(); ++k) {
    tally.slope_squares.push_back(weighted_squares(block, &details.slopes(k, 0)));
    const Derivative& derivative = constraint.derivatives[k];
    if (total(derivative.orders) == 0) continue;
    const ConstSpan values =
        details.unknowns->at(constraint.basis.channel_of(derivative.orders), derivative.unknown);
    Row term;
    for (std::size_t i = 0; i < block_points; ++i) term[i] = details.slopes(k, i) * values[i];
    tally.rate_squares += weighted_squares(block, term.data());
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
    finding.rates += tallies[b].rate_squares;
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
  finding.rates = std::sqrt(finding.rates);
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

void conclude(Survey& survey, const System& system, ConstSpan first_scales,
              std::span<const Tally> first_equation) {
  Vector& spreads = survey.spreads = Vector(system.scales.size());
  for (std::size_t unknown = 0; unknown < spreads.size(); ++unknown) {
    double mean = 0, square = 0;
    for (const Tally& tally : first_equation) {
      mean += tally.sums[unknown];
      square += tally.squares[unknown];
    }
    survey.magnitudes.push_back(std::sqrt(square));
    spreads[unknown] =
        std::max({std::sqrt(std::max(square - mean * mean, 0.0)), least_spread * system.scales[unknown],
                  least_spread_of_size * std::sqrt(square)});
  }
  // Terms that only follow a source as it is switched on are no growth: the first scales foresaw them.
  double growth = 1;
  for (std::size_t k = 0; k < spreads.size(); ++k)
    growth = std::max(growth, 10 * spreads[k] / first_scales[k] - 10);
  for (std::size_t index = 0; index < system.constraints.size(); ++index) {
    Finding& finding = survey.findings[index];
    if (system.constraints[index].kind == Kind::equation)
      finding.residual = finding.timeline.emphasize(growth);
    finding.size = size_of(system.problem, system.constraints[index], finding, spreads);
    if (system.constraints[index].kind == Kind::measurement) {
      survey.misfit = std::max(survey.misfit.value_or(0), finding.relative());
    } else if (finding.relative() > survey.residual) {
      survey.residual = finding.relative();
      survey.worst = index;
    }
  }
}

}  // namespace thalweg::pde
