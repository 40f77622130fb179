#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <thalweg/io/table.hpp>

#include "io/table/chunks.hpp"

// The last row of a table may be one of totals or means, and no data.
namespace thalweg::tables {

struct LastRow {
  enum class Label { none, total, mean };

  /// It ends with the data: before the fence of a block of code. It is empty if no row lies above it.
  Range bytes;
  std::vector<std::string> cells;
  Label label = Label::none;  ///< What its first filled cell calls it.
  std::string label_text;
};

LastRow find_last_row(const Source& source, Range rows, char separator);

/// Whether the row's numbers sum up the rows above it. `numbers` has one for each column of the table, or
/// NaN. The table holds the row itself only if that has no label.
bool sums_up(const LastRow& row, ConstSpan numbers, const Table& table, const Ranks& ranks);

}  // namespace thalweg::tables
