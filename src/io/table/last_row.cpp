#include "io/table/last_row.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <thalweg/io/unicode.hpp>

#include "io/packet.hpp"
#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

using Label = LastRow::Label;

constexpr std::size_t tail_bytes = 64 << 10;

Label label_of(std::string_view text) {
  static constexpr std::array<std::string_view, 13> totals = {
      "total",  "totals", "grand total", "sum",   "summe", "gesamt", "totale",
      "totaal", "somme",  "suma",        "итого", "合计",  "合計"};
  static constexpr std::array<std::string_view, 8> means = {"average", "avg",   "mean",     "mittelwert",
                                                            "moyenne", "media", "promedio", "平均"};
  if (text.ends_with(':')) text.remove_suffix(1);
  const std::string word = folded(text);
  if (std::ranges::count(totals, word) > 0) return Label::total;
  return std::ranges::count(means, word) > 0 ? Label::mean : Label::none;
}

struct Summary {
  double count = 0;
  double sum = 0;
  double sum_of_sizes = 0;
  double least = infinity;
  double greatest = -infinity;

  void add(const Summary& other) {
    count += other.count;
    sum += other.sum;
    sum_of_sizes += other.sum_of_sizes;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }

  double largest() const { return std::max(-least, greatest); }
  // The cells may be shown rounded.
  bool has_sum(double value) const { return std::abs(value - sum) <= 1e-3 * std::abs(sum); }
  bool has_mean(double value, double share_of_range) const {
    return std::abs(value - sum / count) <= share_of_range * (greatest - least) + 1e-9 * largest();
  }
};

Summary summary_of(ConstSpan values, const Ranks& ranks) {
  Summary own;
  for (const double value : values) {
    if (!std::isnan(value)) own.add({1, value, std::abs(value), value, value});
  }
  Summary all;
  for (const Summary& part : gather_items(ranks, std::vector{own})) all.add(part);
  return all;
}

// The label is believed unless the numbers speak against it, as those of a firm called Total would.
bool bears_out_label(Label label, ConstSpan numbers, const Table& table, const Ranks& ranks) {
  std::size_t filled = 0;
  std::size_t fitting = 0;
  for (std::size_t c = 0; c < numbers.size(); ++c) {
    if (std::isnan(numbers[c])) continue;
    const Summary above = summary_of(table.columns[c].values, ranks);
    if (label == Label::total && numbers[c] != 0 && above.has_sum(numbers[c])) return true;
    ++filled;
    // A total may cover more rows than the table shows, and a mean of whole numbers may be shown as one.
    const bool mean = above.has_mean(numbers[c], 0.02) || numbers[c] == std::round(above.sum / above.count);
    if (label == Label::total ? std::abs(numbers[c]) > above.largest() : mean) ++fitting;
  }
  return 2 * fitting >= filled;
}

// Without a label every number must fit, in a way that data hardly would by chance.
bool fits_beyond_chance(const LastRow& row, ConstSpan numbers, const Table& table, const Ranks& ranks) {
  const bool has_blank = std::ranges::count(row.cells, "") > 0;
  if (table.total_rows <= (has_blank ? 3 : 8)) return false;
  const bool holds_row = table.rows > 0 && table.first_row + table.rows == table.total_rows;
  std::size_t sums = 0;
  std::size_t means = 0;
  for (std::size_t c = 0; c < numbers.size(); ++c) {
    if (std::isnan(numbers[c])) continue;
    const Summary above = summary_of(table.columns[c].values.first(table.rows - (holds_row ? 1 : 0)), ranks);
    const bool sum = above.has_sum(numbers[c]);
    if (!sum && !above.has_mean(numbers[c], 1e-3)) return false;
    // In a column that doubles, each row is about the sum of those above it.
    if (sum && numbers[c] != 0 && above.largest() < 0.45 * above.sum_of_sizes) ++sums;
    if (!sum && above.least < above.greatest) ++means;
  }
  return sums > 0 || (means > 1 && row.cells.front().empty());
}

}  // namespace

LastRow find_last_row(const Source& source, Range rows, char separator) {
  std::string buffer;
  const std::size_t begin = rows.end - std::min(rows.size(), tail_bytes);
  const std::string_view tail = source.lines({begin, rows.end}, buffer);
  const std::size_t last = tail.find_last_not_of(std::string(" \t\r\n") + separator);
  const std::size_t line_end = last == std::string_view::npos ? last : tail.find_last_of("\r\n", last);
  if (line_end == std::string_view::npos) return {.bytes = {rows.end, rows.end}};

  LastRow row{.bytes = {begin + line_end + 1, rows.end}};
  for (Splitter splitter(tail.substr(line_end + 1), separator, 0); !splitter.row_ended();) {
    row.cells.emplace_back(splitter.cell());
    if (row.label_text.empty()) row.label_text = row.cells.back();
  }
  if (row.label_text == "```") return {.bytes = {row.bytes.begin, row.bytes.begin}};
  // A text that other rows hold too is a level, such as the grade Average.
  if (tail.find(row.label_text) > line_end) row.label = label_of(row.label_text);
  return row;
}

bool sums_up(const LastRow& row, ConstSpan numbers, const Table& table, const Ranks& ranks) {
  return row.label == Label::none ? fits_beyond_chance(row, numbers, table, ranks)
                                  : bears_out_label(row.label, numbers, table, ranks);
}

}  // namespace thalweg::tables
