#include "io/matrix_market/assembly.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <utility>

#include "base/huge_pages.hpp"

namespace thalweg::matrix_market {
namespace {

std::size_t count_of(const Batches& batches) {
  std::size_t count = 0;
  for (const auto& batch : batches) count += batch.size();
  return count;
}

// Entries in any order would each miss the cache on their way into compressed rows. So small pieces are first
// sorted by bands of rows, whose part of the matrix fits in the cache. A row's entries keep their order.
class Bands {
 public:
  Bands(Batches& batches, Range rows, std::size_t entries)
      : rows_(rows),
        shift_(std::bit_width(rows.size() / std::clamp<std::size_t>(entries / piece_size, 1, most_bands))),
        count_((rows.size() >> shift_) + 1) {
    for (const std::span<Entry> batch : batches) {
      for (std::size_t first = 0; first < batch.size(); first += piece_size)
        pieces_.push_back({batch.subspan(first, std::min(piece_size, batch.size() - first))});
    }
  }

  std::size_t count() const { return count_; }
  std::size_t pieces() const { return pieces_.size(); }

  void sort(std::size_t piece) {
    auto& [entries, edges] = pieces_[piece];
    const auto band_of = [first = rows_.begin, shift = shift_](const Entry& entry) {
      return (entry.row - first) >> shift;
    };
    edges.resize(count_ + 1);
    // While the entries move, ends[band] is where the next one goes.
    const std::span ends = std::span(edges).subspan(1);
    if (std::ranges::is_sorted(entries, {}, band_of)) {
      for (std::size_t band = 0; band < count_; ++band)
        ends[band] = std::ranges::upper_bound(entries, band, {}, band_of) - entries.begin();
      return;
    }
    const std::vector<Entry> unsorted(entries.begin(), entries.end());
    for (const Entry& entry : unsorted) ++ends[band_of(entry)];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    for (const Entry& entry : unsorted) entries[ends[band_of(entry)]++] = entry;
  }

  void place(std::size_t band, SparseMatrix& matrix) const {
    // While the entries are placed, ends[i] is where the next one of row i goes.
    const std::span ends = std::span(matrix.starts).subspan(1);
    std::int64_t before = 0;
    for (const Piece& piece : pieces_) before += static_cast<std::int64_t>(piece.edges[band]);
    const std::size_t first = band << shift_, offset = rows_.begin;
    for_each_entry(band, [&](const Entry& entry) { ++ends[entry.row - offset]; });
    const std::span own = ends.subspan(first, std::min(ends.size() - first, std::size_t{1} << shift_));
    std::exclusive_scan(own.begin(), own.end(), own.begin(), before);
    for_each_entry(band, [&](const Entry& entry) {
      const std::int64_t at = ends[entry.row - offset]++;
      matrix.indices[at] = entry.column;
      matrix.values[at] = entry.value;
    });
  }

 private:
  static constexpr std::size_t piece_size = 16'384;
  static constexpr std::size_t most_bands = 384;

  struct Piece {
    std::span<Entry> entries;
    std::vector<std::size_t> edges;  ///< Where each band begins.

    std::span<const Entry> run(std::size_t band) const {
      return entries.first(edges[band + 1]).subspan(edges[band]);
    }
  };

  template <class Body>
  void for_each_entry(std::size_t band, const Body& body) const {
    for (std::size_t k = 0; k < pieces_.size(); ++k) {
      // The processor does not foresee short runs that lie far apart.
      const std::span<const Entry> soon = pieces_[std::min(k + 4, pieces_.size() - 1)].run(band);
      for (std::size_t i = 0; i < std::min<std::size_t>(soon.size(), 128); i += 4)
        __builtin_prefetch(&soon[i]);
      for (const Entry& entry : pieces_[k].run(band)) body(entry);
    }
  }

  Range rows_;
  std::size_t shift_;
  std::size_t count_;
  std::vector<Piece> pieces_;
};

// Moves the entries of other ranks into their parcels. Most files have long runs for one rank.
void pack_parcels(std::vector<Entry>& batch, std::vector<std::string>& parcels, std::size_t rows,
                  std::size_t own) {
  std::vector<Range> held;
  for (std::size_t rank = 0; rank < parcels.size(); ++rank) {
    held.push_back(part_of(rows, parcels.size(), rank));
    if (rank != own) parcels[rank].reserve(batch.size() * sizeof(Entry) / parcels.size() * 9 / 8);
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
  batch.erase(kept, batch.end());
}

}  // namespace

void deliver(Batches& batches, std::size_t rows, const Ranks& ranks) {
  if (ranks.count() == 1) return;
  const auto most = static_cast<std::size_t>(ranks.largest(static_cast<double>(batches.size())));
  batches.resize(most);
  for (std::size_t k = 0; k < most; ++k) {
    std::vector<std::string> parcels(ranks.count());
    pack_parcels(batches[k], parcels, rows, ranks.index());
    for (const std::string& parcel : ranks.exchange(std::move(parcels))) {
      if (parcel.empty()) continue;
      // What comes takes the place of what went, if it fits, since fresh memory is slow to fill.
      const std::size_t count = parcel.size() / sizeof(Entry);
      auto& batch = batches[k].size() + count <= batches[k].capacity() ? batches[k] : batches.emplace_back();
      batch.resize(batch.size() + count);
      std::memcpy(&batch[batch.size() - count], parcel.data(), parcel.size());
    }
    if (4 * batches[k].size() < 3 * batches[k].capacity()) batches[k].shrink_to_fit();
  }
}

SparseMatrix sparse_rows(Batches batches, Range rows, std::size_t columns) {
  SparseMatrix matrix{.rows = rows.size(), .columns = columns};
  const std::size_t count = count_of(batches);
  const ThreadLimit threads(part_count(4 * count));
  Bands bands(batches, rows, count);
  // Fresh memory is slow to fill, so other threads sort meanwhile.
  parallel_for(3 + bands.pieces(), [&](std::size_t task) {
    if (task == 0) resize_large(matrix.values, count);
    if (task == 1) resize_large(matrix.indices, count);
    if (task == 2) resize_large(matrix.starts, rows.size() + 1);
    if (task > 2) bands.sort(task - 3);
  });
  parallel_for(bands.count(), [&](std::size_t band) { bands.place(band, matrix); });
  return matrix;
}

Matrix dense_rows(const Batches& batches, Range rows, std::size_t columns) {
  Matrix matrix(rows.size(), columns);
  const ThreadLimit threads(part_count(4 * matrix.values().size()));
  parallel_for(batches.size(), [&](std::size_t k) {
    for (const Entry& entry : batches[k]) matrix(entry.row - rows.begin, entry.column) = entry.value;
  });
  return matrix;
}

}  // namespace thalweg::matrix_market
