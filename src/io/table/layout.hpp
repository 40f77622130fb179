#pragma once
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/io/table.hpp>

#include "io/table/chunks.hpp"

namespace thalweg::tables {

/// What the first lines of a file say about the rest.
struct Layout {
  TableFormat format = TableFormat::csv;
  char separator = ',';
  bool has_header = false;
  std::vector<std::string> names;
  std::size_t fewest_cells = 0;  ///< Columns after these have no name, and a row may stop short of them.
  std::size_t begin = 0;         ///< Where the rows of data start.
  std::size_t first_line = 1;
  std::size_t sample_end = 0;  ///< Where the rows that were looked at end.
  std::vector<std::string> notes;
};

/// A row that a caller's names appear in is more likely the header.
Layout find_layout(const Source& source, const TableOptions& options, const ColumnChoice& choice);

/// Whether the start of a file is long enough for `find_layout`.
bool holds_head(std::string_view text, const TableOptions& options);

struct DataEnd {
  std::size_t offset = 0;
  std::string note;  ///< On what was cut off, if that is worth a word.
};

/// Where the rows of data end: before a last row of totals, or the fence of a block of code.
DataEnd end_of_rows(const Source& source, Range rows, char separator);

[[noreturn]] void refuse_name(std::span<const std::string> names, std::string_view name,
                              const std::string& file);
[[noreturn]] void refuse_encoding(const Place& place);

}  // namespace thalweg::tables
