#include "pde/check_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "pde/contradictions.hpp"
#include "pde/statements.hpp"

namespace thalweg::pde {
namespace {

bool is_a_name(const std::string& name) {
  try {
    return Formula(name).variables() == std::vector{name};
  } catch (const Error&) {
    return false;
  }
}

void check_count(const Problem& problem, std::size_t count, std::string_view noun, std::size_t least,
                 std::size_t most) {
  if (count < least) throw Error(fmt::format("The problem has no {}s.", noun), {.file = problem.file});
  if (count > most) {
    throw Error(
        fmt::format("The problem has {}; the limit is {}.", counted(count, noun), counted(most, noun)),
        {.file = problem.file});
  }
}

void check_names(const Problem& problem) {
  std::vector<std::string> seen;
  const auto check = [&](const std::string& name, std::size_t line) {
    if (!is_a_name(name)) {
      throw Error(
          fmt::format("{} cannot be a name: use letters, digits and _, but not pi or a function's name.",
                      cited(name)),
          {problem.file, line});
    }
    if (std::ranges::count(seen, name) > 0) {
      throw Error(fmt::format("The name {} is given twice.", cited(name)), {problem.file, line});
    }
    seen.push_back(name);
  };
  for (const Statement& unknown : problem.unknowns) check(unknown.text, unknown.line);
  for (const Coordinate& coordinate : problem.domain) check(coordinate.name, coordinate.line);
  for (const auto* list : {&problem.constants, &problem.parameters}) {
    for (const Constant& constant : *list) {
      check(constant.name, constant.line);
      if (std::isfinite(constant.value)) continue;
      throw Error(fmt::format("{} must be a finite number.", constant.name), {problem.file, constant.line});
    }
  }
}

void check_all_is_used(const Problem& problem, const std::vector<Constraint>& constraints) {
  std::vector<char> used(problem.unknowns.size());
  for (const Constraint& equation : std::span(constraints).first(problem.equations.size())) {
    for (const Derivative& derivative : equation.derivatives) used[derivative.unknown] = 1;
  }
  for (std::size_t k = 0; k < used.size(); ++k) {
    if (used[k] != 0) continue;
    const Statement& unknown = problem.unknowns[k];
    throw Error(fmt::format("The unknown {} is in no equation.", unknown.text), {problem.file, unknown.line});
  }
  for (const Constant& parameter : problem.parameters) {
    const auto uses_it = [&](const Constraint& constraint) {
      return constraint.residual.uses(parameter.name);
    };
    if (std::ranges::any_of(constraints, uses_it)) continue;
    throw Error(fmt::format("The parameter {} is in no equation or condition.", parameter.name),
                {problem.file, parameter.line});
  }
}

}  // namespace

void check_frame(const Problem& problem) {
  check_count(problem, problem.unknowns.size(), "unknown", 1, most_unknowns);
  check_count(problem, problem.domain.size(), "coordinate", 1, most_coordinates);
  check_count(problem, problem.equations.size(), "equation", 0, most_unknowns);
  check_count(problem, problem.conditions.size(), "condition", 0, most_statements);
  check_count(problem, problem.constants.size(), "constant", 0, most_statements);
  check_count(problem, problem.parameters.size(), "parameter", 0, most_statements);
  check_names(problem);
  for (const Coordinate& range : problem.domain) {
    if (range.length() > 0 && range.length() < infinity) continue;
    throw Error(fmt::format("The range of {} must be finite and rising, but it is [{}, {}].", range.name,
                            range.low, range.high),
                {problem.file, range.line});
  }
}

void check_problem(const Problem& problem) {
  check_frame(problem);
  check_count(problem, problem.equations.size(), "equation", 1, most_unknowns);
  if (!problem.data.values.empty()) check_samples(problem, problem.data);
  std::size_t measurements = 0;
  for (const Vector& column : problem.data.values) {
    measurements += std::ranges::count_if(column, [](double value) { return !std::isnan(value); });
  }
  check_count(problem, measurements, "measurement", 0, most_measurements);
  check_all_is_used(problem, constraints_of(problem));
  refuse_contradictions(problem);
  if (measurements == 0 && problem.equations.size() < problem.unknowns.size()) {
    throw Error(fmt::format("{} cannot settle {}.", counted(problem.equations.size(), "equation"),
                            counted(problem.unknowns.size(), "unknown")),
                {problem.file, problem.equations.front().line});
  }
}

void check_points(const Problem& problem, const std::vector<Vector>& coordinates) {
  const auto differs = [&](const Vector& column) { return column.size() != coordinates.front().size(); };
  if (coordinates.size() != problem.domain.size() || std::ranges::any_of(coordinates, differs)) {
    throw Error(fmt::format("Points need columns of one length for {}.", listed(problem.coordinate_names())));
  }
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    const Coordinate& range = problem.domain[axis];
    for (const double value : coordinates[axis]) {
      if (!std::isnan(value) && !range.holds(value)) throw outside_error(range, value);
    }
  }
}

void check_samples(const Problem& problem, const Samples& samples) {
  check_points(problem, samples.coordinates);
  const auto differs = [&](const Vector& column) {
    return !column.empty() && column.size() != samples.rows();
  };
  if (samples.values.size() != problem.unknowns.size() || std::ranges::any_of(samples.values, differs)) {
    throw Error("Values need a column for each unknown, either empty or with a row for each point.");
  }
  for (const Vector& column : samples.values) {
    for (std::size_t row = 0; row < column.size(); ++row) {
      const auto has_gap = [&](const Vector& coordinate) { return std::isnan(coordinate[row]); };
      if (std::isnan(column[row])) continue;
      if (std::isinf(column[row]) || std::ranges::any_of(samples.coordinates, has_gap)) {
        throw Error(fmt::format("The value in row {} is infinite, or lacks a coordinate.", row + 1));
      }
    }
  }
}

std::vector<std::string> names_of(std::span<const Constant> constants) {
  std::vector<std::string> names(constants.size());
  std::ranges::transform(constants, names.begin(), &Constant::name);
  return names;
}

Vector values_of(std::span<const Constant> constants) {
  Vector values(constants.size());
  std::ranges::transform(constants, values.begin(), &Constant::value);
  return values;
}

Error outside_error(const Coordinate& range, double value, Place place) {
  return Error(fmt::format("{} = {} is outside the domain, which runs from {} to {}.", range.name, value,
                           range.low, range.high),
               std::move(place));
}

Error placed(const Error& error, const std::string& file, std::size_t line) {
  Place place = error.place();
  place.file = file;
  place.line = line;
  return Error(error.cause(), place);
}

}  // namespace thalweg::pde
