#include "io/table/sample.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

constexpr std::size_t most_rows = 200;
constexpr std::size_t fewest_rows = 8;
constexpr std::size_t most_cells = 20'000;

bool is_value(CellKind kind) { return kind == CellKind::number || kind == CellKind::date; }

// Such as 12kg, <0.5, NULL or #DIV/0!.
bool stands_for_a_number(const std::string& cell) {
  static constexpr std::array<std::string_view, 12> words = {
      "null", "nil", "nd", "n.d.", "n.a.", "bdl", "inf", "-inf", "missing", "unknown", "error", "none"};
  const std::size_t first = cell.find_first_not_of("<>=~≤≥≈+-. ");
  if (first == std::string::npos) return false;
  const bool spreadsheet_error = cell[0] == '#' && (cell.back() == '!' || cell.back() == '?');
  return cell[0] == '<' || cell[0] == '>' || is_digit(cell[first]) || spreadsheet_error ||
         std::ranges::count(words, folded(cell)) > 0;
}

void measure(Sample& sample) {
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t most = 0;
  std::size_t rows = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.is_comment() && row.cells.size() != sample.rows.back().cells.size()) continue;
    ++rows;
    // Of two widths that are as common, the later is the data's.
    if (row.well_quoted && ++rows_of_width[row.cells.size()] >= most) {
      sample.width = row.cells.size();
      most = rows_of_width[sample.width];
    }
  }
  double values = 0;
  double filled = 0;
  for (const SampleRow& row : sample.rows) {
    if (row.cells.size() != sample.width) continue;
    values += std::ranges::count_if(row.kinds, is_value);
    filled += row.filled();
  }
  sample.agreement = sample.width > 1 ? static_cast<double>(most) / rows : 0;
  sample.value_share = values / std::max(filled, 1.0);
}

/// Compares the first rows with the lower half of the sample, which is taken to be data.
class RowJudge {
 public:
  RowJudge(const Sample& sample, std::span<const std::string> expected)
      : rows_(sample.rows), width_(sample.width), expected_(expected) {
    std::vector<int> lead(width_);
    for (const SampleRow& row : rows_.subspan(rows_.size() / 2)) {
      for (std::size_t c = 0; c < std::min(width_, row.cells.size()); ++c) {
        lead[c] += is_value(row.kinds[c]) ? 1 : row.kinds[c] == CellKind::text ? -1 : 0;
      }
    }
    for (std::size_t c = 0; c < width_; ++c) {
      if (lead[c] > 0) value_columns_.push_back(c);
    }
  }

  bool is_data(std::size_t r) const {
    return rows_[r].cells.size() >= width_ && values(r) > texts(r) && expected_names(r) == 0;
  }

  bool could_be_header(std::size_t r) const {
    const SampleRow& row = rows_[r];
    if (expected_names(r) > 0) return true;
    if (2 * row.filled() <= width_) return false;
    if (!value_columns_.empty()) return texts(r) > values(r);
    for (std::size_t c = 0; c < row.cells.size(); ++c) {
      if (recurs(r, c)) return false;
    }
    return true;
  }

  auto merit_as_header(std::size_t r) const {
    const SampleRow& row = rows_[r];
    const bool fits = row.cells.size() == width_ || row.extent() == width_;
    return std::tuple(expected_names(r), fits, std::min(row.filled(), width_), !row.is_comment(),
                      r == 0 || row.after_empty_row, row.after_empty_row);
  }

  bool is_title(std::size_t r) const {
    const SampleRow& row = rows_[r];
    if (row.kinds[0] != CellKind::text) return false;
    if (row.cells.size() != width_) return row.is_comment() || values(r) == 0;
    return width_ > 1 && row.filled() == 1 && texts(r) == 1;
  }

  // Above two columns of numbers, a pair such as "Date,2024-01-31" may still be one.
  bool is_too_full_for_a_title(std::size_t r) const {
    return 2 * rows_[r].filled() > width_ && (width_ > 2 || value_columns_.empty());
  }

  // Such as "kg,m/s": words under two or more of the names of numbers, and nothing that a row of data holds.
  bool is_units(std::size_t r) const {
    const std::vector<std::string>& cells = rows_[r].cells;
    for (std::size_t c = 0; c < cells.size(); ++c) {
      const bool level = rows_[r].kinds[c] == CellKind::text && recurs(r, c);
      if (level || stands_for_a_number(cells[c])) return false;
    }
    // A dash stands for no unit, but a row of dashes for no values.
    const auto is_word = [](const std::string& cell) {
      return cell.find_first_not_of("-.*_–—") != std::string::npos;
    };
    const auto has_word = [&](std::size_t c) {
      return c < cells.size() && rows_[r].kinds[c] == CellKind::text && is_word(cells[c]);
    };
    return texts(r) >= 2 && values(r) == 0 && std::ranges::any_of(value_columns_, has_word);
  }

  std::size_t expected_names(std::size_t r) const {
    const SampleRow& row = rows_[r];
    if (width_ > 1 && row.extent() == 1) return 0;
    std::size_t count = 0;
    for (std::size_t c = 0; c < row.cells.size(); ++c) {
      const std::optional<double> number = parse_number(row.cells[c]);
      const bool could_be_position = number && *number <= std::max(width_ + 1, std::size_t{999});
      count +=
          !could_be_position && std::ranges::binary_search(expected_, folded(row.cells[c])) && !recurs(r, c);
    }
    return count;
  }

 private:
  std::size_t in_value_columns(std::size_t r, bool (*test)(CellKind)) const {
    const std::vector<CellKind>& kinds = rows_[r].kinds;
    return std::ranges::count_if(value_columns_,
                                 [&](std::size_t c) { return c < kinds.size() && test(kinds[c]); });
  }
  std::size_t values(std::size_t r) const { return in_value_columns(r, is_value); }
  std::size_t texts(std::size_t r) const {
    return in_value_columns(r, [](CellKind kind) { return kind == CellKind::text; });
  }

  // A header that is repeated whole, as in files joined end to end, is still a header.
  bool recurs(std::size_t r, std::size_t c) const {
    const std::vector<std::string>& cells = rows_[r].cells;
    return !cells[c].empty() && std::ranges::any_of(rows_.subspan(r + 1), [&](const SampleRow& row) {
      return c < row.cells.size() && row.cells[c] == cells[c] &&
             (value_columns_.empty() || row.cells != cells);
    });
  }

  std::span<const SampleRow> rows_;
  std::size_t width_;
  std::span<const std::string> expected_;
  std::vector<std::size_t> value_columns_;
};

std::optional<std::size_t> find_header(const Sample& sample, const RowJudge& judge) {
  std::optional<std::size_t> best;
  std::size_t data_rows = 0;
  for (std::size_t r = 0; r < sample.rows.size() && data_rows < 2; ++r) {
    if (judge.is_data(r)) {
      data_rows += best ? 2 : 1;
      continue;
    }
    // Export details such as "Rows,150" can pass for one row of data.
    const bool announced = sample.rows[r].after_empty_row || judge.expected_names(r) > 0;
    if ((data_rows > 0 && !announced) || !judge.could_be_header(r)) {
      data_rows += !announced && judge.is_too_full_for_a_title(r);
      continue;
    }
    if (!best || judge.merit_as_header(r) > judge.merit_as_header(*best)) best = r;
  }
  return best;
}

}  // namespace

std::size_t SampleRow::filled() const { return cells.size() - std::ranges::count(cells, ""); }

std::size_t SampleRow::extent() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

Sample take_sample(std::string_view text, char separator, std::size_t first_line, const CellRules& rules) {
  Sample sample{.separator = separator};
  std::size_t cells = 0;
  SampleRow row{.line = first_line};
  while (row.begin < text.size() && sample.rows.size() < (cells > most_cells ? fewest_rows : most_rows)) {
    Splitter splitter(text.substr(row.begin), separator, row.line);
    const bool empty = splitter.skip_empty_row() > 0;
    while (!splitter.row_ended()) {
      const std::string_view cell = splitter.cell();
      if (row.cells.size() <= most_columns)
        row.kinds.push_back(classify(row.cells.emplace_back(cell), rules).kind);
    }
    row.end = splitter.position() - text.data();
    row.well_quoted = splitter.fault() == Splitter::Fault::none;
    cells += row.cells.size();
    SampleRow next{.begin = row.end, .line = splitter.line(), .after_empty_row = empty};
    const bool too_wide = row.cells.size() > most_columns;
    if (!empty) sample.rows.push_back(std::move(row));
    if (too_wide) break;
    row = std::move(next);
  }
  measure(sample);
  return sample;
}

Sample best_sample(std::string_view text, std::size_t first_line, const CellRules& rules) {
  Sample best = take_sample(text, no_separator, first_line, rules);
  // On a tie the earlier wins: commas are common inside cells, and spaces more so.
  for (const char separator : {'\t', ';', ',', '|', any_spaces, wide_spaces}) {
    if (!is_spaces(separator) && text.find(separator) == std::string_view::npos) continue;
    Sample sample = take_sample(text, separator, first_line, rules);
    const bool more_even = sample.agreement > best.agreement;
    const bool only_numbers =
        sample.agreement == best.agreement && sample.value_share == 1 && best.value_share < 1;
    const bool splits_words = separator == any_spaces && sample.value_share <= best.value_share / 2;
    if (sample.width > 1 && (more_even || only_numbers) && !splits_words) best = std::move(sample);
  }
  return best;
}

RowRoles find_roles(const Sample& sample, std::optional<bool> header, std::span<const std::string> expected) {
  const RowJudge judge(sample, expected);
  RowRoles roles;
  while (roles.first_data + 1 < sample.rows.size() && judge.is_title(roles.first_data)) ++roles.first_data;
  if (header != false) roles.header = find_header(sample, judge);
  if (header == true && !roles.header) roles.header = roles.first_data;
  if (!roles.header) return roles;
  roles.first_data = *roles.header + 1;
  roles.units_row = roles.first_data + 1 < sample.rows.size() && judge.is_units(roles.first_data);
  roles.first_data += roles.units_row;
  return roles;
}

}  // namespace thalweg::tables
