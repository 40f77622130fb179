#include <thalweg/models/curve_table.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "models/match_coding.hpp"

namespace thalweg {
namespace {

[[noreturn]] void refuse_variable(const std::string& name, const Equation& equation, const Table& table,
                                  const std::vector<std::string>& parameters) {
  std::vector<std::string> unused;
  for (const auto* names : {&parameters, &table.names}) {
    for (const std::string& known : *names) {
      if (!equation.difference.uses(known)) unused.push_back(known);
    }
  }
  const std::string advice =
      name == "e" ? " For a power of Euler's number, write exp(x)." : suggestion(name, unused);
  throw Error(
      fmt::format("{} is neither a column nor a parameter with a start.{} The columns are {}; one with "
                  "spaces or signs in its name needs back-quotes.",
                  cited(name), advice, escaped(listed(table.names, 20))),
      equation.difference.place_of(name));
}

}  // namespace

CurveData CurveTable::data() const { return {names, {columns.begin(), columns.end()}, weights, lines, file}; }

CurveTable read_curve_table(const std::string& path, const Equation& equation,
                            const std::vector<std::string>& parameters, const std::string& weights,
                            const TableOptions& options) {
  const Table table = read_table(path, options);
  if (table.sparse)
    throw Error("A formula needs named columns, and this is a LIBSVM file.", {.file = table.file});
  CurveTable curve{.coding = {.target = equation.left_text, .spelling = table.spelling}, .file = table.file};
  const auto is_parameter = [&](const std::string& name) { return std::ranges::count(parameters, name) > 0; };
  for (const std::string& name : equation.difference.variables()) {
    if (!is_parameter(name)) {
      if (table.find(name) == nullptr) refuse_variable(name, equation, table, parameters);
      curve.names.push_back(name);
    } else if (std::ranges::count(table.names, name) > 0) {
      if (std::ranges::all_of(equation.right.variables(), is_parameter)) {
        throw Error(fmt::format("{} is a column, but its start makes it a parameter, and the right side is "
                                "left with no column. Take it out of the start, or rename the parameter.",
                                cited(name)),
                    equation.difference.place_of(name));
      }
      curve.use.notes.push_back(fmt::format(
          "{} has a start, so it is a parameter, and the column of that name is not used.", cited(name)));
    }
  }
  if (curve.names.empty()) throw Error("The formula uses no column of the table.");
  std::vector<std::string> wanted = curve.names;
  if (!weights.empty()) wanted.push_back(weights);
  CompleteRows rows = complete_rows(table, wanted);
  if (!weights.empty()) curve.weights = std::move(rows.columns.back());
  rows.columns.resize(curve.names.size());
  curve.columns = std::move(rows.columns);
  curve.lines = std::move(rows.lines);
  for (const std::string& name : equation.right.variables()) {
    if (!is_parameter(name)) curve.coding.features.push_back(feature_from(table.column(name), one_process));
  }
  curve.use.rows_used = curve.lines.size();
  curve.use.rows_dropped = rows.dropped;
  curve.use.notes.insert(curve.use.notes.begin(), table.notes.begin(), table.notes.end());
  if (!rows.note.empty()) curve.use.notes.push_back(rows.note);
  return curve;
}

}  // namespace thalweg
