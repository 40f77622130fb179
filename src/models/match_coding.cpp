#include "models/match_coding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

namespace thalweg {
namespace {

// Where training had 10% to 30%, a bare 0.2 is a share. A bare 20 is more likely 20% than 2000%.
void refuse_bare_percentages(const Table& table, const Column& column, const Feature& feature) {
  if (!feature.largest_share || column.percentages) return;
  const double plausible = 4 * *feature.largest_share;
  const auto odd =
      std::ranges::find_if(column.values, [&](double value) { return std::abs(value) > plausible; });
  if (odd == column.values.end()) return;
  throw Error(
      fmt::format(
          "Column {0} held percentages of up to {1}% in training. Here {2} has no % sign, and would be "
          "read as {3}%. Write the sign in each cell: {2}% or {3}%.",
          cited(column.name), rounded(100 * *feature.largest_share), rounded(*odd, 6),
          rounded(100 * *odd, 6)),
      table.place(static_cast<std::size_t>(odd - column.values.begin()), column));
}

}  // namespace

ColumnChoice columns_for(const Coding& coding) {
  ColumnChoice choice;
  for (const Feature& feature : coding.features) {
    choice.only.push_back(feature.name);
    (feature.kind == ColumnKind::text ? choice.as_text : choice.as_numbers).push_back(feature.name);
  }
  return choice;
}

TableOptions options_for(const Coding& coding, TableOptions options) {
  options.in_training = coding.spelling;
  return options;
}

Feature feature_from(const Column& column, const Ranks& ranks) {
  Feature feature{column.name, column.kind};
  if (!column.percentages) return feature;
  double largest = 0;
  for (const double share : column.values) largest = std::fmax(largest, std::abs(share));
  feature.largest_share = ranks.largest(largest);
  return feature;
}

std::vector<const Column*> feature_columns(const Table& table, const Coding& coding) {
  if (table.sparse.has_value() == coding.sparse_indices.empty()) {
    throw Error(table.sparse ? "The model was fitted to a table with columns, but this is a LIBSVM file."
                             : "The model was fitted to a LIBSVM file, but this is not one.",
                {.file = table.file});
  }
  std::vector<const Column*> columns;
  for (const Feature& feature : coding.features) {
    const Column& column = table.column(feature.name);
    // A spreadsheet's serial numbers count days from 1900, and would pass for dates in the far future.
    if (column.kind != feature.kind && column.gaps < table.total_rows) {
      throw Error(fmt::format("Column {} held {} in training, but here it does not.", cited(column.name),
                              feature.kind == ColumnKind::date ? "dates" : "numbers"),
                  {.file = table.file, .column = column.position});
    }
    refuse_bare_percentages(table, column, feature);
    columns.push_back(&column);
  }
  return columns;
}

}  // namespace thalweg
