#include "io/table/scan.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include <thalweg/io/unicode.hpp>

#include "base/huge_pages.hpp"
#include "io/packet.hpp"
#include "io/table/scanner.hpp"

namespace thalweg::tables {
namespace {

using Scanners = std::vector<std::unique_ptr<Scanner>>;

/// Numbers the levels of a whole column. Texts that differ only in how accents are stored are one level,
/// and so are `true` and `TRUE`.
class LevelMerger {
 public:
  double index_of(std::string_view text) {
    std::string level = composed(text);
    const std::size_t index = keys_.index_of(level_key(level));
    if (index == levels.size()) levels.push_back(std::move(level));
    return static_cast<double>(index);
  }

  std::vector<std::string> levels;

 private:
  Levels keys_;
};

void recode(Span values, const Vector& codes) {
  for (double& value : values) value = std::isnan(value) ? value : codes[static_cast<std::ptrdiff_t>(value)];
}

// Moves the rows of all scanners together, over the room that empty lines left unused.
template <class T>
void close_up(T* values, const Scanners& scanners) {
  std::size_t end = 0;
  for (const auto& scanner : scanners) {
    const Range rows = scanner->rows();
    if (rows.begin != end) std::copy(values + rows.begin, values + rows.end, values + end);
    end += rows.size();
  }
}

// The tallies are added up in those of the first scanner.
void join_column(const ScanRequest& request, const Scanners& scanners, std::size_t c, Table& table) {
  LevelMerger merger;
  const Span room = table.block.column(c);
  for (const auto& scanner : scanners) {
    if (scanner != scanners.front()) scanners.front()->tallies()[c].merge(scanner->tallies()[c]);
    if (request.columns[c].reading.kind != CellKind::text) continue;
    const Levels levels = std::move(scanner->texts(c).levels);
    Vector codes(levels.size());
    for (std::size_t level = 0; level < codes.size(); ++level)
      codes[level] =
          is_gap(levels[level], request.layout.rules) ? not_a_number : merger.index_of(levels[level]);
    recode(room.subspan(scanner->rows().begin, scanner->rows().size()), codes);
  }
  close_up(room.data(), scanners);
  table.columns[c].values = room.first(table.rows);
  table.columns[c].levels = std::move(merger.levels);
}

void agree_on_levels(Column& column, const Ranks& ranks) {
  LevelMerger merger;
  for (const std::string& level : gather_items(ranks, column.levels)) merger.index_of(level);
  Vector codes;
  for (const std::string& level : column.levels) codes.push_back(merger.index_of(level));
  recode(column.values, codes);
  column.levels = std::move(merger.levels);
}

// Each run has a tally for each column. In a wide table of few rows they would outweigh the numbers.
std::size_t most_runs(const ScanRequest& request) {
  constexpr std::size_t negligible_bytes = 32 << 20;
  const std::size_t columns = std::max<std::size_t>(request.columns.size(), 1);
  std::size_t bytes = 0;
  for (const Chunk& chunk : request.chunks) bytes += chunk.lines * columns * sizeof(double);
  return std::max<std::size_t>(std::max(bytes / 2, negligible_bytes) / (columns * sizeof(Tally)), 1);
}

}  // namespace

std::vector<Tally> scan(const ScanRequest& request, Table& table) {
  const std::vector<std::span<const Chunk>> runs = share_out(request.chunks, most_runs(request));
  std::vector<std::size_t> first_rows{0};
  for (const std::span<const Chunk> run : runs) {
    // A row takes a byte for each cell, so blank lines cannot claim much room.
    std::size_t room = 0;
    for (const Chunk& chunk : run) {
      room += std::min(chunk.lines,
                       2 + chunk.bytes.size() / std::max<std::size_t>(request.layout.fewest_cells, 1));
    }
    first_rows.push_back(first_rows.back() + room);
  }
  table.block = {};
  table.block = ColumnBlock(first_rows.back(), request.columns.size());
  // Threads that share every page would each clear it when they first write to it.
  if (runs.size() > 1 && first_rows[1] * sizeof(double) < huge_page) table.block.claim_pages();
  resize_large(table.lines, first_rows.back());
  table.columns.resize(request.columns.size());

  Scanners scanners(runs.size());
  parallel_for_in_file_order(runs.size(), [&](std::size_t i) {
    scanners[i] = std::make_unique<Scanner>(request, table, first_rows[i]);
    scanners[i]->read(runs[i]);
  });

  table.rows = 0;
  for (const auto& scanner : scanners) table.rows += scanner->rows().size();
  close_up(table.lines.data(), scanners);
  table.lines.resize(table.rows);
  const ThreadLimit limit(runs.size() > 1 ? 0 : 1);
  parallel_for(request.columns.size(), [&](std::size_t c) { join_column(request, scanners, c, table); });

  std::vector<Tally> tallies =
      scanners.empty() ? std::vector<Tally>(request.columns.size()) : std::move(scanners.front()->tallies());
  merge_over_ranks(tallies, request.ranks);
  for (std::size_t c = 0; c < tallies.size() && request.ranks.count() > 1; ++c) {
    if (request.columns[c].reading.kind == CellKind::text) agree_on_levels(table.columns[c], request.ranks);
  }
  return tallies;
}

}  // namespace thalweg::tables
