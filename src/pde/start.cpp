#include "pde/start.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

using Kind = Constraint::Kind;

constexpr std::size_t survey_points = 1024;
constexpr std::size_t hidden_layers = 4;
constexpr double first_slope = 2;  // Of a unit of the first layer, by the scaled coordinates.
constexpr double bias_spread = 0.2;
constexpr double first_output_size = 0.1;

Vector with_first_guesses(const Problem& problem, Vector weights) {
  for (const Constant& parameter : problem.parameters) {
    weights.push_back(std::asinh(parameter.value / parameter_unit(parameter)));
  }
  return weights;
}

// The mean of the values that conditions and measurements give, unless a face provides the base.
double offset_of(const System& system, std::size_t unknown, const Survey& at_zero) {
  if (std::ranges::count(system.faces, unknown, &Face::unknown) > 0) return 0;
  double sum = 0, count = 0;
  for (std::size_t index = 0; index < system.constraints.size(); ++index) {
    const Constraint& constraint = system.constraints[index];
    const bool gives_values = constraint.value || constraint.kind == Kind::measurement;
    if (!gives_values || constraint.derivatives.front().unknown != unknown) continue;
    sum -= at_zero.findings[index].mean_residual;
    ++count;
  }
  return count > 0 && std::isfinite(sum) ? sum / count : 0;
}

// How far an unknown must move to make up for a constraint's residual, and for the unknowns of known scale.
double move_for(const System& system, std::size_t index, const Finding& finding, std::size_t unknown,
                ConstSpan known) {
  double load = finding.residual, stiffness = 0;
  const std::vector<Derivative>& derivatives = system.constraints[index].derivatives;
  for (std::size_t k = 0; k < derivatives.size(); ++k) {
    // The gentlest mode that fits in a range has about three radians across it.
    const double slope = finding.slopes[k] * unit_derivative(system.problem, derivatives[k].orders) *
                         std::pow(3, total(derivatives[k].orders));
    derivatives[k].unknown == unknown ? stiffness += slope : load += slope * known[derivatives[k].unknown];
  }
  return load / stiffness;
}

// An unknown may play a small part in an equation, so of those the least move counts.
double scale_of(const System& system, const Survey& survey, std::size_t unknown, ConstSpan known) {
  double by_equations = infinity, by_conditions = 0;
  for (std::size_t index = 0; index < system.constraints.size(); ++index) {
    const double move = move_for(system, index, survey.findings[index], unknown, known);
    if (!(move > 0 && move < infinity)) continue;
    if (system.constraints[index].kind == Kind::equation) {
      by_equations = std::min(by_equations, move);
    } else {
      by_conditions = std::max(by_conditions, move);
    }
  }
  return std::max(by_conditions, by_equations < infinity ? by_equations : 0);
}

// Each unit of the first layer is centred on a point of the domain.
Vector random_weights(const Problem& problem, const Shape& shape, Sampler& sampler, Random& random) {
  Vector weights = initial_parameters<double>(shape, random);
  const MatrixView<double> first = shape.layer(Span(weights), 0);
  for (std::size_t unit = 0; unit < first.columns; ++unit) {
    const Vector centre = inputs_at(problem, sampler.needy_point());
    for (std::size_t input = 0; input < centre.size(); ++input) {
      first(input, unit) = first_slope * random.normal() / std::sqrt(static_cast<double>(centre.size()));
      first(centre.size(), unit) -= first(input, unit) * centre[input];
    }
  }
  for (std::size_t layer = 1; layer + 1 < shape.layers(); ++layer) {
    const MatrixView<double> matrix = shape.layer(Span(weights), layer);
    for (std::size_t unit = 0; unit < matrix.columns; ++unit)
      matrix(matrix.rows - 1, unit) = bias_spread * random.normal();
  }
  return weights;
}

}  // namespace

Shape shape_of(const Problem& problem, std::size_t width) {
  std::vector<std::size_t> widths(hidden_layers + 2, width);
  widths.front() = input_count(problem);
  widths.back() = problem.unknowns.size();
  return {widths, Activation::tanh};
}

bool choose_scales(System& system) {
  const Shape shape = shape_of(system.problem, 1);
  const Vector silent = with_first_guesses(system.problem, Vector(shape.parameter_count()));
  Passes passes(system, shape);
  const auto survey = [&] { return Sampler(system, 0).survey(passes, silent, survey_points); };
  const Survey at_zero = survey();
  const std::size_t unknowns = system.scales.size();
  for (std::size_t unknown = 0; unknown < unknowns; ++unknown) {
    system.offsets[unknown] = offset_of(system, unknown, at_zero);
  }
  const Survey at_offsets = survey();
  Vector known(unknowns);
  for (std::size_t round = 0; round < unknowns; ++round) {
    const Vector before = known;
    for (std::size_t unknown = 0; unknown < unknowns; ++unknown) {
      if (known[unknown] == 0) known[unknown] = scale_of(system, at_offsets, unknown, before);
    }
  }
  for (std::size_t unknown = 0; unknown < unknowns; ++unknown) {
    // A base that nearly solves the problem says nothing of the scale.
    const double scale = std::max(known[unknown], 1e-3 * at_offsets.magnitudes[unknown]);
    system.scales[unknown] = scale > 0 && scale < infinity ? scale : 1;
  }
  return at_zero.residual == 0 && at_zero.misfit.value_or(0) == 0 && max_abs(at_zero.magnitudes) == 0;
}

Weights first_weights(const System& system, std::size_t width, Sampler& sampler, Random& random) {
  const Shape shape = shape_of(system.problem, width);
  Vector weights = random_weights(system.problem, shape, sampler, random);
  scale(Span(weights).subspan(shape.offset(shape.layers() - 1)), first_output_size);
  return {shape, with_first_guesses(system.problem, weights), system.scales};
}

Weights widened(const System& system, const Weights& narrow, std::size_t width, Sampler& sampler,
                Random& random) {
  const Shape shape = shape_of(system.problem, width);
  Vector variables = random_weights(system.problem, shape, sampler, random);
  for (std::size_t layer = 0; layer < shape.layers(); ++layer) {
    const MatrixView<const double> from = narrow.shape.layer(ConstSpan(narrow.variables), layer);
    const MatrixView<double> to = shape.layer(Span(variables), layer);
    for (std::size_t unit = 0; unit < from.columns; ++unit) {
      for (std::size_t input = 0; input + 1 < to.rows; ++input) {
        to(input, unit) = input + 1 < from.rows ? from(input, unit) : 0;
      }
      to(to.rows - 1, unit) = from(from.rows - 1, unit);
    }
  }
  const ConstSpan parameters = ConstSpan(narrow.variables).last(system.problem.parameters.size());
  variables.insert(variables.end(), parameters.begin(), parameters.end());
  return {shape, variables, narrow.scales};
}

bool rescale(Weights& weights, ConstSpan spreads) {
  const MatrixView<double> last = weights.shape.layer(Span(weights.variables), weights.shape.layers() - 1);
  bool changed = false;
  for (std::size_t unknown = 0; unknown < spreads.size(); ++unknown) {
    const double growth = spreads[unknown] / weights.scales[unknown];
    if (!(growth > 3 && growth < infinity)) continue;
    for (std::size_t row = 0; row < last.rows; ++row) last(row, unknown) /= growth;
    weights.scales[unknown] *= growth;
    changed = true;
  }
  return changed;
}

}  // namespace thalweg::pde
