#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/table/last_row.hpp"
#include "io/table/scan.hpp"

namespace thalweg::tables {

/// Reads ranges of rows from one file, and remembers what they showed.
class TableReader {
 public:
  TableReader(const Source& head, const TableOptions& options, const ColumnChoice& choice, bool in_batches);

  const Layout& layout() const { return layout_; }
  std::optional<char> separator() const {
    return layout_.format == TableFormat::csv ? std::optional(layout_.separator) : std::nullopt;
  }

  /// A whole table, without a last row that sums up the others.
  Table read_all(const Source& source, const Ranks& ranks);
  Table read(const Source& source, Range rows, std::size_t first_line, const Ranks& ranks);
  /// The line after the rows that were last read.
  std::size_t end_line() const { return end_line_; }

 private:
  Vector numbers_in(const LastRow& row) const;
  std::vector<Tally> learn_from_every_column(const Source& source, std::span<const Chunk> chunks,
                                             const Ranks& ranks);
  Table read_cells(const Source& source, std::span<const Chunk> chunks, const Ranks& ranks);
  bool revise_readings(const std::vector<Tally>& earlier, const std::string& file);

  Layout layout_;
  Conventions conventions_;
  bool in_batches_;
  std::size_t end_line_ = 0;
  std::vector<ScannedColumn> columns_;
  std::vector<Tally> totals_;  ///< Of every row so far; none before the first.
};

}  // namespace thalweg::tables
