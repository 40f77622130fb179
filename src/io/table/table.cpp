#include <thalweg/io/table.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

#include "base/huge_pages.hpp"
#include "io/table/cell.hpp"
#include "io/table/layout.hpp"
#include "io/table/splitter.hpp"

namespace thalweg {
namespace {

std::string gaps_by_column(std::span<const Column* const> columns) {
  std::vector<const Column*> costly(columns.begin(), columns.end());
  std::erase_if(costly, [](const Column* column) { return column->gaps == 0; });
  std::ranges::stable_sort(costly, std::greater(), &Column::gaps);
  std::vector<std::string> counts;
  for (const Column* column : costly)
    counts.push_back(counted(column->gaps, "in", "in") + " " + cited(column->name));
  return listed(counts);
}

}  // namespace

NameIndex::NameIndex(std::span<const std::string> names) {
  for (const std::string& name : names) entries_.push_back({folded(name), name, entries_.size()});
  std::ranges::sort(entries_, {}, &Entry::folded);
}

std::optional<std::size_t> NameIndex::find(std::string_view name) const {
  name = tables::trimmed(name);
  const auto alike = std::ranges::equal_range(entries_, folded(name), {}, &Entry::folded);
  const auto found =
      alike.size() == 1 ? alike.begin() : std::ranges::find(alike, composed(name), &Entry::name);
  return found == alike.end() ? std::nullopt : std::optional(found->place);
}

const Column* Table::find(std::string_view name) const {
  const std::optional<std::size_t> index = name_index.find(name);
  if (!index) return nullptr;
  const auto found = std::ranges::lower_bound(columns, *index + 1, {}, &Column::position);
  return found != columns.end() && found->position == *index + 1 ? &*found : nullptr;
}

const Column& Table::column(std::string_view name) const {
  const Column* found = find(name);
  if (!found) tables::refuse_name(names, name, file);
  if (found->fault) throw Error(*found->fault);
  return *found;
}

ConstSpan Table::numbers(std::string_view name) const {
  const Column& found = column(name);
  if (found.kind != ColumnKind::text) return found.values;
  const auto is_text = [&](double level) {
    return !std::isnan(level) &&
           !tables::classify(found.levels[static_cast<std::size_t>(level)], {}).is_value();
  };
  const auto first = std::ranges::find_if(found.values, is_text);
  const std::string cause = fmt::format("Column {} holds text, where numbers are needed", cited(found.name));
  if (first == found.values.end()) throw Error(cause + ".", {.file = file, .column = found.position});
  throw Error(fmt::format("{}: {}.", cause, cited(found.levels[static_cast<std::size_t>(*first)])),
              place(first - found.values.begin(), found));
}

Place Table::place(std::size_t row, const Column& column) const {
  return {.file = file, .line = lines[row], .column = column.position};
}

std::vector<std::size_t> gapless_rows(const Table& table, std::span<const Column* const> columns) {
  std::vector<char> has_gap;
  for (const Column* column : columns) {
    if (column->gaps == 0) continue;
    has_gap.resize(table.rows);
    for (std::size_t row = 0; row < table.rows; ++row) has_gap[row] |= std::isnan(column->values[row]);
  }
  std::vector<std::size_t> rows;
  resize_large(rows, table.rows);
  std::iota(rows.begin(), rows.end(), 0);
  if (!has_gap.empty()) std::erase_if(rows, [&](std::size_t row) { return has_gap[row]; });
  return rows;
}

RowFilter rows_without_gaps(const Table& table, std::span<const Column* const> columns, const Ranks& ranks) {
  if (table.total_rows == 0) throw Error("The table has no rows of data.", {.file = table.file});
  RowFilter filter{.kept = gapless_rows(table, columns)};
  auto dropped = static_cast<double>(table.rows - filter.kept.size());
  ranks.sum({&dropped, 1});
  filter.dropped = static_cast<std::size_t>(dropped);
  if (2 * filter.dropped > table.total_rows) {
    throw Error(
        fmt::format(
            "Over half of the rows, {} of {}, have a gap: {}. Fill the gaps, or leave those columns out.",
            filter.dropped, table.total_rows, gaps_by_column(columns)),
        {.file = table.file});
  }
  if (filter.dropped > 0) {
    filter.note =
        fmt::format("Left out {} with gaps: {}.", counted(filter.dropped, "row"), gaps_by_column(columns));
  }
  return filter;
}

CompleteRows complete_rows(const Table& table, std::span<const std::string> names) {
  std::vector<ConstSpan> numbers;
  std::vector<const Column*> columns;
  for (const std::string& name : names) {
    numbers.push_back(table.numbers(name));
    if (std::ranges::count(columns, table.find(name)) == 0) columns.push_back(table.find(name));
  }
  RowFilter filter = rows_without_gaps(table, columns);
  CompleteRows rows{.dropped = filter.dropped, .note = std::move(filter.note)};
  for (const ConstSpan values : numbers) {
    Vector& kept = rows.columns.emplace_back(filter.kept.size());
    std::ranges::transform(filter.kept, kept.begin(), [&](std::size_t row) { return values[row]; });
  }
  for (const std::size_t row : filter.kept) rows.lines.push_back(table.lines[row]);
  return rows;
}

}  // namespace thalweg
