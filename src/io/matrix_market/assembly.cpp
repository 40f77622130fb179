#include "io/matrix_market/assembly.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <utility>

#include "base/huge_pages.hpp"

namespace thalweg::matrix_market {
namespace {

// Bounds the memory that parcels take on their way.
constexpr std::size_t batches_per_round = 8;

std::size_t count_of(const Batches& batches) {
  std::size_t count = 0;
  for (const auto& batch : batches) count += batch.size();
  return count;
}

// Hands the entries to `body` in the file's order, with rows counted from the first of `rows`. Each thread
// takes the entries of its own rows.
void for_each_by_row(const Batches& batches, Range rows, FunctionRef<void(std::span<const Entry>)> body) {
  const std::size_t parts = std::min<std::size_t>(8, part_count(count_of(batches)));
  parallel_for(parts, [&](std::size_t part) {
    const Range own = part_of(rows.size(), parts, part);
    std::vector<Entry> picked;
    for (const auto& batch : batches) {
      // Without a branch, which entries in random order would defeat.
      picked.resize(std::max(picked.size(), batch.size()));
      std::size_t count = 0;
      for (const Entry& entry : batch) {
        const std::size_t row = entry.row - rows.begin;
        picked[count] = {static_cast<std::int32_t>(row), entry.column, entry.value};
        count += row - own.begin < own.size() ? 1 : 0;
      }
      body({picked.data(), count});
    }
  });
}

// Each entry misses the cache twice, at its row's cursor and at its place, so both are fetched ahead.
void place(std::span<const Entry> entries, SparseMatrix& matrix) {
  constexpr std::size_t ahead = 16;
  std::int64_t* cursors = matrix.starts.data() + 1;
  for (std::size_t k = 0; k < entries.size(); ++k) {
    if (k + 2 * ahead < entries.size()) {
      __builtin_prefetch(cursors + entries[k + 2 * ahead].row, 1);
      const std::int64_t soon = cursors[entries[k + ahead].row];
      __builtin_prefetch(matrix.indices.data() + soon, 1);
      __builtin_prefetch(matrix.values.data() + soon, 1);
    }
    const std::int64_t at = cursors[entries[k].row]++;
    matrix.indices[at] = entries[k].column;
    matrix.values[at] = entries[k].value;
  }
}

// Moves the entries of other ranks into their parcels. Most files have long runs for one rank.
void pack_parcels(std::vector<Entry>& batch, std::vector<std::string>& parcels, std::size_t rows,
                  std::size_t own) {
  std::vector<Range> held;
  for (std::size_t rank = 0; rank < parcels.size(); ++rank) {
    held.push_back(part_of(rows, parcels.size(), rank));
    if (rank != own)
      parcels[rank].reserve(batches_per_round * batch.size() * sizeof(Entry) / parcels.size() * 9 / 8);
  }
  auto kept = batch.begin();
  for (auto run = batch.begin(); run != batch.end();) {
    const std::size_t holder = ((static_cast<std::size_t>(run->row) + 1) * parcels.size() - 1) / rows;
    const auto end = std::find_if(run, batch.end(), [range = held[holder]](const Entry& entry) {
      return entry.row - range.begin >= range.size();
    });
    if (holder != own)
      parcels[holder].append(reinterpret_cast<const char*>(&*run), (end - run) * sizeof(Entry));
    else
      kept = kept == run ? end : std::copy(run, end, kept);
    run = end;
  }
  if (kept != batch.end()) batch = std::vector<Entry>(batch.begin(), kept);
}

}  // namespace

void deliver(Batches& batches, std::size_t rows, const Ranks& ranks) {
  if (ranks.count() == 1) return;
  const auto most = static_cast<std::size_t>(ranks.largest(static_cast<double>(batches.size())));
  const std::size_t parsed = batches.size();
  for (std::size_t first = 0; first < most; first += batches_per_round) {
    std::vector<std::string> parcels(ranks.count());
    for (std::size_t k = first; k < std::min(parsed, first + batches_per_round); ++k)
      pack_parcels(batches[k], parcels, rows, ranks.index());
    for (const std::string& parcel : ranks.exchange(std::move(parcels))) {
      if (parcel.empty()) continue;
      std::memcpy(batches.emplace_back(parcel.size() / sizeof(Entry)).data(), parcel.data(), parcel.size());
    }
  }
}

SparseMatrix sparse_rows(const Batches& batches, Range rows, std::size_t columns) {
  SparseMatrix matrix{.rows = rows.size(), .columns = columns};
  const std::size_t count = count_of(batches);
  parallel_for(count < 100'000 ? 1 : 2, [&](std::size_t task) {
    if (task == 0) resize_large(matrix.values, count);
    if (task == 1 || count < 100'000) resize_large(matrix.indices, count);
  });
  // While the entries are placed, starts[i + 1] is where the next one of row i goes.
  std::vector<std::int64_t>& starts = matrix.starts;
  resize_large(starts, rows.size() + 1);
  for_each_by_row(batches, rows, [&](std::span<const Entry> entries) {
    for (const Entry& entry : entries) ++starts[entry.row + 1];
  });
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
  for_each_by_row(batches, rows, [&](std::span<const Entry> entries) { place(entries, matrix); });
  return matrix;
}

Matrix dense_rows(const Batches& batches, Range rows, std::size_t columns) {
  Matrix matrix(rows.size(), columns);
  for_each_by_row(batches, rows, [&](std::span<const Entry> entries) {
    for (const Entry& entry : entries) matrix(entry.row, entry.column) = entry.value;
  });
  return matrix;
}

}  // namespace thalweg::matrix_market
