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

// The second file's byte-order mark comes along, and keeps quotes from being seen.
std::string as_name(std::string_view cell) {
  constexpr std::string_view mark = "\ufeff";
  if (cell.starts_with(mark)) {
    cell.remove_prefix(mark.size());
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"'))
      cell = cell.substr(1, cell.size() - 2);
  }
  return folded(cell);
}

// Sorted, as the second file may have its columns in another order.
std::vector<std::string> names_in(std::span<const std::string> cells) {
  std::vector<std::string> names;
  for (std::string_view cell : cells) {
    if (const std::string suffix = twin_suffix(names.size() + 1); cell.ends_with(suffix))
      cell.remove_suffix(suffix.size());
    names.push_back(as_name(cell));
  }
  std::ranges::sort(names);
  return names;
}

// For each row, whether it holds one of the names in this column. Empty if none does.
std::vector<char> rows_with_name(const Column& column, std::span<const std::string> names) {
  std::vector<char> is_name, rows;
  for (const std::string& level : column.levels)
    is_name.push_back(std::ranges::binary_search(names, as_name(level)));
  if (std::ranges::count(is_name, 1) == 0) return {};
  for (const double value : column.values)
    rows.push_back(!std::isnan(value) && is_name[static_cast<std::size_t>(value)]);
  return rows;
}

}  // namespace

void refuse_header_in_sample(const Sample& sample, std::span<const std::string> expected,
                             const std::string& file) {
  const std::vector<std::string> top = names_in(sample.rows[0].cells);
  const auto is_asked_for = [&](const std::string& cell) {
    return !parse_number(cell) && std::ranges::binary_search(expected, cell);
  };
  if (std::ranges::none_of(top, is_asked_for)) return;
  const auto again = std::ranges::find(sample.rows.begin() + 1, sample.rows.end(), top,
                                       [](const SampleRow& row) { return names_in(row.cells); });
  if (again != sample.rows.end()) refuse_line(file, again->line);
}

void refuse_header_among_texts(const Layout& layout, const Table& table) {
  const auto shows_name = [&](const Column& column) {
    return column.kind == ColumnKind::text && !column.unnamed && !is_gap(column.name, layout.rules);
  };
  const auto rules_it_out = [&](const Column& column) {
    return !shows_name(column) && !column.unnamed && column.gaps == 0;
  };
  if (!layout.has_header || std::ranges::any_of(table.columns, rules_it_out)) return;
  const std::vector<std::string> names = names_in(layout.names);
  std::vector<char> repeats(table.rows, 1);
  std::vector<std::ptrdiff_t> counts;  // Of names, in each column.
  for (const Column& column : table.columns) {
    if (shows_name(column)) {
      const std::vector<char> rows = rows_with_name(column, names);
      if (rows.empty()) return;
      counts.push_back(std::ranges::count(rows, 1));
      for (std::size_t row = 0; row < table.rows; ++row) repeats[row] &= rows[row];
    } else if (!column.unnamed) {
      for (std::size_t row = 0; row < table.rows; ++row) repeats[row] &= std::isnan(column.values[row]);
    }
  }
  const std::ptrdiff_t count = std::ranges::count(repeats, 1);
  if (counts.size() < 2 || count == 0 || 2 * count > std::ssize(repeats)) return;
  // Names that are ordinary levels too may meet by chance, or in many rows where every smoker is male.
  if (count == (count == 1 ? std::ranges::min(counts) : std::ranges::max(counts)))
    refuse_line(table.file, table.lines[std::ranges::find(repeats, 1) - repeats.begin()]);
}

}  // namespace thalweg::tables
