#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "io/table/chunks.hpp"
#include "io/table/conventions.hpp"
#include "io/table/layout.hpp"

namespace thalweg::tables {

struct ScannedColumn {
  std::size_t position = 0;  ///< In the file, from 0.
  Demand demand = Demand::none;
  Reading reading;
};

struct ScanRequest {
  const Source& source;
  const Layout& layout;
  std::span<const Chunk> chunks;
  std::span<const ScannedColumn> columns;  ///< In the file's order.
  const Ranks& ranks;
  bool keep_empty_rows = false;
};

/// One parallel pass over the chunks. It reads each column as asked, into the block, the lines and the
/// columns' values and levels of `table`. It returns what the cells looked like over all ranks.
std::vector<Tally> scan(const ScanRequest& request, Table& table);

}  // namespace thalweg::tables
