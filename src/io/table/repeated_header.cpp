#include "io/table/repeated_header.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

namespace thalweg::tables {
namespace {

[[noreturn]] void refuse_line(const std::string& file, std::size_t line) {
  throw Error("This row repeats the header, as where two files were joined. Remove it.",
              {.file = file, .line = line});
}

bool spells_name(std::string_view level, const Column& column) {
  // The second file's byte-order mark comes along, and keeps quotes from being seen.
  if (level.starts_with("\ufeff")) return true;
  const std::string_view name = column.name;
  return name.starts_with(level) &&
         (name.size() == level.size() || name.substr(level.size()) == twin_suffix(column.position));
}

bool holds_name(const Column& column, std::size_t row) {
  const double value = column.values[row];
  return !std::isnan(value) && spells_name(column.levels[static_cast<std::size_t>(value)], column);
}

}  // namespace

void refuse_header_in_sample(const Sample& sample, std::span<const std::string> expected,
                             const std::string& file) {
  const std::vector<std::string>& top = sample.rows[0].cells;
  const auto is_asked_for = [&](const std::string& cell) {
    return !parse_number(cell) && std::ranges::binary_search(expected, folded(cell));
  };
  const auto again = std::ranges::find(sample.rows.begin() + 1, sample.rows.end(), top, &SampleRow::cells);
  if (again != sample.rows.end() && std::ranges::any_of(top, is_asked_for)) refuse_line(file, again->line);
}

void refuse_header_among_texts(const Layout& layout, const Table& table) {
  if (!layout.has_header) return;
  std::vector<const Column*> named, others;
  for (const Column& column : table.columns) {
    const bool shows_name =
        column.kind == ColumnKind::text && !column.unnamed && !is_gap(column.name, layout.rules);
    const auto is_name = [&](const std::string& level) { return spells_name(level, column); };
    if (shows_name && std::ranges::none_of(column.levels, is_name)) return;
    (shows_name ? named : others).push_back(&column);
  }
  if (named.size() < 2) return;
  std::vector<std::size_t> repeats;
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (std::ranges::all_of(named, [&](const Column* column) { return holds_name(*column, row); }) &&
        std::ranges::all_of(
            others, [&](const Column* column) { return column->unnamed || std::isnan(column->values[row]); }))
      repeats.push_back(row);
  }
  // Names that are all ordinary levels too, as under a header A,B, may meet in a row by chance.
  const auto only_there = [&](const Column* column) {
    std::size_t count = 0;
    for (std::size_t row = 0; row < table.rows; ++row) count += holds_name(*column, row) ? 1 : 0;
    return count == repeats.size();
  };
  if (!repeats.empty() && std::ranges::any_of(named, only_there))
    refuse_line(table.file, table.lines[repeats[0]]);
}

}  // namespace thalweg::tables
