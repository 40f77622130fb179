#pragma once
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/io/table.hpp>

#include "io/table/cell.hpp"
#include "io/table/chunks.hpp"

namespace thalweg::tables {

/// What the first lines of a file say about the rest.
struct Layout {
  TableFormat format = TableFormat::csv;
  char separator = ',';
  std::vector<std::string> names;
  bool has_header = false;
  std::vector<bool> unnamed;  ///< Left blank in a header.
  CellRules rules;
  std::size_t fewest_cells = 0;  ///< Columns after these have no name, and a row may stop short of them.
  std::size_t begin = 0;         ///< Where the rows of data start.
  std::size_t first_line = 1;
  std::size_t sample_end = 0;  ///< Where the rows that were looked at end.
  std::vector<std::string> notes;
};

/// A row that a caller's names appear in is more likely the header.
Layout find_layout(const Source& source, const TableOptions& options, const ColumnChoice& choice);

/// What is added to a name that the header has twice.
std::string twin_suffix(std::size_t position);

/// Whether the start of a file is long enough for `find_layout`.
bool holds_head(std::string_view text, const TableOptions& options);

[[noreturn]] void refuse_name(std::span<const std::string> names, std::string_view name,
                              const std::string& file);

}  // namespace thalweg::tables
