#include <thalweg/pde/problem.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>

#include "pde/check_problem.hpp"

namespace thalweg::pde {
namespace {

// Of the length of a range: a table may give π as 3.1416.
constexpr double rounding_slack = 1e-4;

Samples points_in(const Problem& problem, const Table& table) {
  if (table.rows == 0) throw Error("The table has no rows.", {.file = table.file});
  require_in_domain(problem, table);
  Samples points{.notes = table.notes};
  for (const Coordinate& range : problem.domain) {
    const ConstSpan values = table.numbers(range.name);
    points.coordinates.emplace_back(values.begin(), values.end());
  }
  return points;
}

// A table matches names whatever their case, which would take the column t for a temperature T.
bool has_column_of_its_own(const Problem& problem, const Table& table, const std::string& name) {
  const Column* column = table.find(name);
  return column != nullptr && (column->name == name ||
                               (std::ranges::count(problem.domain, column->name, &Coordinate::name) == 0 &&
                                std::ranges::count(problem.unknowns, column->name, &Statement::text) == 0));
}

Table table_with_coordinates(const Problem& problem, const std::string& path, const TableOptions& options) {
  Table table = read_table(path, options, {.as_numbers = problem.coordinate_names()});
  for (const Coordinate& range : problem.domain) {
    if (has_column_of_its_own(problem, table, range.name)) continue;
    throw Error(fmt::format("The table has no column for the coordinate {}.", range.name),
                {.file = table.file});
  }
  return table;
}

}  // namespace

bool Coordinate::holds(double value) const {
  const double slack = rounding_slack * length();
  return periodic ? std::isfinite(value) : value >= low - slack && value <= high + slack;
}

std::vector<std::string> Problem::unknown_names() const {
  std::vector<std::string> names(unknowns.size());
  std::ranges::transform(unknowns, names.begin(), &Statement::text);
  return names;
}

std::vector<std::string> Problem::coordinate_names() const {
  std::vector<std::string> names(domain.size());
  std::ranges::transform(domain, names.begin(), &Coordinate::name);
  return names;
}

std::vector<std::string> Problem::parameter_names() const { return names_of(parameters); }

void require_in_domain(const Problem& problem, const Table& table) {
  for (const Coordinate& range : problem.domain) {
    const ConstSpan values = table.numbers(range.name);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row]) || range.holds(values[row])) continue;
      throw outside_error(range, values[row], table.place(row, table.column(range.name)));
    }
  }
}

Samples read_points(const Problem& problem, const std::string& path, const TableOptions& options) {
  return points_in(problem, table_with_coordinates(problem, path, options));
}

Samples read_samples(const Problem& problem, const std::string& path, const TableOptions& options) {
  const Table table = table_with_coordinates(problem, path, options);
  Samples samples = points_in(problem, table);
  std::size_t given = 0, gaps = 0;
  for (const std::string& name : problem.unknown_names()) {
    Vector& column = samples.values.emplace_back();
    if (!has_column_of_its_own(problem, table, name)) continue;
    const ConstSpan values = table.numbers(name);
    column.assign(values.begin(), values.end());
    for (std::size_t row = 0; row < column.size(); ++row) {
      const auto has_gap = [&](const Vector& coordinate) { return std::isnan(coordinate[row]); };
      if (std::ranges::any_of(samples.coordinates, has_gap)) column[row] = not_a_number;
      ++(std::isnan(column[row]) ? gaps : given);
    }
  }
  if (given == 0) {
    throw Error(fmt::format("The table has no values of {}; its columns are {}.",
                            listed(problem.unknown_names()), listed(table.names)),
                {.file = table.file});
  }
  if (gaps > 0)
    samples.notes.push_back(fmt::format("Left out {} of {} for gaps.", counted(gaps, "value"), table.file));
  return samples;
}

}  // namespace thalweg::pde
