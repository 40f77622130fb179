#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/cell.hpp"

namespace thalweg::tables {

inline constexpr std::size_t most_columns = 1'000'000;

struct SampleRow {
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  std::size_t begin = 0;  ///< Offsets into the text.
  std::size_t end = 0;
  std::size_t line = 0;
  bool after_empty_row = false;
  bool well_quoted = true;

  std::size_t filled() const;
  /// Cells up to the last that is not empty.
  std::size_t extent() const;
  bool is_comment() const { return cells[0].starts_with('#') && kinds[0] == CellKind::text; }
};

/// The first rows of a text that are not empty, cut at one separator. A row of more than `most_columns`
/// cells is the last, and keeps only one more.
struct Sample {
  char separator = ',';
  std::vector<SampleRow> rows;
  std::size_t width = 0;   ///< The most common count of cells.
  double agreement = 0;    ///< The share of rows that have it.
  double value_share = 0;  ///< Of the filled cells in those rows, the share of numbers and dates.
};

Sample take_sample(std::string_view text, char separator, std::size_t first_line, const CellRules& rules);

/// The sample at the separator that cuts the rows most evenly.
Sample best_sample(std::string_view text, std::size_t first_line, const CellRules& rules);

/// Which rows of a sample are what. All above the header, or above the data if there is none, are titles.
struct RowRoles {
  std::optional<std::size_t> header;
  bool units_row = false;  ///< One follows the header.
  std::size_t first_data = 0;
};

/// `expected` holds folded names that the caller will ask for.
RowRoles find_roles(const Sample& sample, std::optional<bool> header, std::span<const std::string> expected);

}  // namespace thalweg::tables
