#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include <thalweg/base/vector.hpp>
#include <thalweg/io/table.hpp>

// A differential equation as plain data. Each `line` is the place in `Problem::file`, for messages.
namespace thalweg::pde {

inline constexpr std::size_t most_coordinates = 4;
inline constexpr std::size_t most_unknowns = 16;
inline constexpr std::size_t most_statements = 200;  ///< Of each kind; also constants and parameters.
inline constexpr std::size_t most_measurements = 50'000;
inline constexpr int highest_order = 3;

struct Statement {
  std::string text;
  std::size_t line = 0;
};

struct Coordinate {
  std::string name;
  double low = 0;
  double high = 1;
  bool periodic = false;
  std::size_t line = 0;

  double length() const { return high - low; }
  /// Whether a value is in the range, give or take the rounding of a table. A periodic range holds all.
  bool holds(double value) const;
};

struct Constant {
  std::string name;
  double value = 0;
  std::size_t line = 0;
};

/// Values of the unknowns at some points.
struct Samples {
  std::vector<Vector> coordinates;  ///< A column for each coordinate.
  std::vector<Vector> values;       ///< A column for each unknown: empty, or with NaN, where not given.
  std::vector<std::string> notes;   ///< On what the reader of a table skipped or assumed.

  std::size_t rows() const { return coordinates.empty() ? 0 : coordinates.front().size(); }
};

///     Problem cooling{.unknowns = {{"T"}},
///                     .equations = {{"T_t = k*(20 - T)"}},
///                     .conditions = {{"t=0: T = 90"}},
///                     .domain = {{"t", 0, 600}},
///                     .constants = {{"k", 0.004}}};
struct Problem {
  std::vector<Statement> unknowns;
  std::vector<Statement> equations;   ///< Such as `u_t + u*u_x = nu*u_xx`.
  std::vector<Statement> conditions;  ///< Such as `x=1: u_x = 0`.
  std::vector<Coordinate> domain;
  std::vector<Constant> constants;
  std::vector<Constant> parameters;  ///< Constants to be found, with their first guesses.
  Samples data;                      ///< Measurements.
  std::string file;
  std::string data_file;  ///< Where `data` came from, if from a file.

  std::vector<std::string> unknown_names() const;
  std::vector<std::string> coordinate_names() const;
  std::vector<std::string> parameter_names() const;
};

/// Reads a TOML file, or standard input for `-`, and the table that it names. Throws an Error with the line
/// of any mistake.
Problem read_problem(const std::string& path, const TableOptions& data_options = {});

/// Throws an Error that names the place in the table of a point outside the domain.
void require_in_domain(const Problem& problem, const Table& table);

/// The points of a table that has a column for each coordinate. A gap is NaN. Throws an Error for a point
/// outside the domain.
Samples read_points(const Problem& problem, const std::string& path, const TableOptions& options = {});

/// The same with the columns of the unknowns, of which there must be one at least. A row with a gap in a
/// coordinate gives no values.
Samples read_samples(const Problem& problem, const std::string& path, const TableOptions& options = {});

}  // namespace thalweg::pde
