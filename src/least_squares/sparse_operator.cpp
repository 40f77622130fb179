#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>

#include "least_squares/blocks.hpp"
#include "least_squares/operator.hpp"

namespace thalweg::least_squares {
namespace {

// Side by side, so that the cache line fetched to read v[j] is at hand when the row adds to column j.
template <class Value>
struct Slot {
  Value given{};
  Value sum{};
};

// Every 64-bit processor has registers of two doubles, in which a second vector costs no more instructions.
using Pair = double __attribute__((vector_size(16)));

double first_lane(double value) { return value; }
double first_lane(Pair value) { return value[0]; }

// Rows that span more slots than this miss the second-level cache, so slots are fetched some entries ahead.
constexpr std::size_t most_cached_slots = 16'384;
constexpr std::int64_t lookahead = 24;

// The rows of one thread, with a slot for each column that they reach.
struct Part {
  Range rows;
  Range columns;
  std::vector<Slot<double>> slots;
  std::vector<Slot<Pair>> paired_slots;
  double squares = 0;
  std::size_t band = 0;
  double pairs = 0;
  bool extreme = false;  ///< Whether the square of an entry is near the ends of the range of doubles.
};

Range overlap(Range a, Range b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }

class SparseOperator final : public Operator {
 public:
  explicit SparseOperator(const SparseView& matrix) : a_(matrix) {
    if (a_.starts.size() != a_.rows + 1 || a_.starts.front() < 0 || !std::ranges::is_sorted(a_.starts) ||
        static_cast<std::size_t>(a_.starts.back()) > std::min(a_.indices.size(), a_.values.size())) {
      throw Error("The row starts of the sparse matrix do not match its rows and entries.");
    }
    // Each part keeps up to two vectors as long as x, which must not outweigh the entries.
    const std::size_t most = 2 + entries() / (2 * a_.columns);
    parts_.resize(std::min(most, part_count(2 * entries())));
    for (std::size_t p = 0; p < parts_.size(); ++p) parts_[p].rows = {first_row_of(p), first_row_of(p + 1)};
  }

  Survey survey(ConstSpan b) override {
    parallel_for(parts_.size(), [&](std::size_t p) {
      measure_reach(parts_[p]);
      measure_columns(parts_[p], b);
    });
    const Vector zeros(a_.columns);
    Survey found{.squares = zeros, .magnitudes = zeros, .side_sums = zeros, .has_second_lane = true};
    found.pass_work = static_cast<double>(entries() + 2 * a_.rows);
    collect(found.squares, [](const Part& part, std::size_t k) { return part.slots[k].given; });
    collect(found.side_sums, [](const Part& part, std::size_t k) { return part.slots[k].sum; });
    bool extreme = false;
    for (const Part& part : parts_) {
      found.band = std::max(found.band, part.band);
      found.gram_work += part.pairs;
      extreme = extreme || part.extreme;
    }
    for (auto k = a_.starts.front(); extreme && k < a_.starts.back(); ++k)
      found.magnitudes[a_.indices[k]] += std::abs(a_.values[k]);
    return found;
  }

  double pass(Span v, double keep, Span u) override {
    parallel_for(parts_.size(), [&](std::size_t p) {
      Part& part = parts_[p];
      for (std::size_t k = 0; k < part.slots.size(); ++k) part.slots[k] = {v[part.columns.begin + k], 0};
      sweep(part, part.slots.data(), keep, u);
    });
    return collect(v, [](const Part& part, std::size_t k) { return part.slots[k].sum; });
  }

  double double_pass(Span v, double keep, Span u, Span z) override {
    parallel_for(parts_.size(), [&](std::size_t p) {
      Part& part = parts_[p];
      part.paired_slots.resize(part.columns.size());
      for (std::size_t j = part.columns.begin; j < part.columns.end; ++j)
        part.paired_slots[j - part.columns.begin] = {Pair{v[j], z[j]}};
      sweep(part, part.paired_slots.data(), keep, u);
    });
    collect(z, [](const Part& part, std::size_t k) { return part.paired_slots[k].sum[1]; });
    return collect(v, [](const Part& part, std::size_t k) { return part.paired_slots[k].sum[0]; });
  }

  MatrixView<const double> rows_of(Range rows, Vector& buffer) override {
    buffer.assign(rows.size() * a_.columns, 0.0);
    const MatrixView<double> out{buffer.data(), rows.size(), a_.columns};
    for (std::size_t i = rows.begin; i < rows.end; ++i)
      for (auto k = a_.starts[i]; k < a_.starts[i + 1]; ++k)
        out(i - rows.begin, a_.indices[k]) += a_.values[k];
    return out;
  }

  // Each thread owns some rows of the output, and reads the parts that reach them.
  void add_gram(MatrixView<double> out) override {
    parallel_for(parts_.size(), [&](std::size_t p) {
      const Range own = part_of(a_.columns, parts_.size(), p);
      for (const Part& part : parts_) {
        if (const Range both = overlap(own, part.columns); both.begin >= both.end) continue;
        for (std::size_t i = part.rows.begin; i < part.rows.end; ++i) add_products(out, i, own);
      }
    });
  }

 private:
  std::size_t entries() const { return a_.starts.back() - a_.starts.front(); }

  std::size_t first_row_of(std::size_t part) const {
    if (part == parts_.size()) return a_.rows;
    const auto before = static_cast<std::int64_t>(part_of(entries(), parts_.size(), part).begin);
    return std::ranges::lower_bound(a_.starts, a_.starts.front() + before) - a_.starts.begin();
  }

  void measure_reach(Part& part) const {
    std::size_t lowest = a_.columns, highest = 0, band = 0, pairs = 0;
    for (std::size_t i = part.rows.begin; i < part.rows.end; ++i) {
      const std::size_t begin = a_.starts[i], end = a_.starts[i + 1];
      if (begin == end) continue;
      std::size_t low = a_.indices[begin], high = low;  // A negative index turns huge.
      for (std::size_t k = begin + 1; k < end; ++k) {
        low = std::min<std::size_t>(low, a_.indices[k]);
        high = std::max<std::size_t>(high, a_.indices[k]);
      }
      if (high >= a_.columns) {
        throw Error(fmt::format("A[{}, {}] is outside the {} columns of the sparse matrix.", i,
                                static_cast<std::int64_t>(high), a_.columns));
      }
      lowest = std::min(lowest, low);
      highest = std::max(highest, high);
      band = std::max(band, high - low + 1);
      pairs += (end - begin) * (end - begin);
    }
    // A few spare slots cost less than an offset in every index.
    if (band > 0) part.columns = {lowest < highest / 8 ? 0 : lowest, highest + 1};
    part.band = band;
    part.pairs = static_cast<double>(pairs);
  }

  // Leaves the squares and Aᵀb in the slots.
  void measure_columns(Part& part, ConstSpan b) const {
    part.slots.resize(part.columns.size());
    const std::size_t offset = part.columns.begin;
    const std::int64_t last = a_.starts[part.rows.end] - 1;
    bool extreme = false;
    for (std::size_t i = part.rows.begin; i < part.rows.end; ++i) {
      const double side = b[i];
      for (auto k = a_.starts[i]; k < a_.starts[i + 1]; ++k) {
        __builtin_prefetch(&part.slots[a_.indices[std::min(k + lookahead, last)] - offset]);
        const double value = a_.values[k], square = value * value;
        Slot<double>& slot = part.slots[a_.indices[k] - offset];
        slot = {slot.given + square, slot.sum + value * side};
        if (!(square > 1e-260 && square < 1e260) && value != 0) extreme = true;
      }
    }
    part.extreme = extreme;
  }

  // Adds up the parts' sums for each column, and returns their squares.
  template <class SumAt>
  double collect(Span v, const SumAt& sum_at) const {
    for_each_block(v.size(), [&](Range block) {
      std::ranges::fill(slice(v, block), 0.0);
      for (const Part& part : parts_) {
        const Range both = overlap(block, part.columns);
        for (std::size_t j = both.begin; j < both.end; ++j) v[j] += sum_at(part, j - part.columns.begin);
      }
    });
    double squares = 0;
    for (const Part& part : parts_) squares += part.squares;
    return squares;
  }

  template <class Value>
  void sweep(Part& part, Slot<Value>* slots, double keep, Span u) const {
    // The last rows have no entries ahead of them to look at.
    std::size_t split = part.rows.begin;
    if (part.band > most_cached_slots) {
      split = part.rows.end;
      while (split > part.rows.begin && a_.starts[split] + lookahead > a_.starts[part.rows.end]) --split;
    }
    const auto run = [&](auto offset) {
      part.squares = sweep_rows<true>(slots, offset, {part.rows.begin, split}, keep, u);
      part.squares += sweep_rows<false>(slots, offset, {split, part.rows.end}, keep, u);
    };
    part.columns.begin == 0 ? run(std::integral_constant<std::size_t, 0>{}) : run(part.columns.begin);
  }

  // Entries go in pairs, which halves the chain of additions and averts a slower vector form.
  template <bool Prefetch, class Value, class Offset>
  double sweep_rows(Slot<Value>* slots, Offset offset, Range rows, double keep, Span u) const {
    const std::int32_t* indices = a_.indices.data();
    const double* values = a_.values.data();
    const auto slot = [&](std::int64_t k) -> Slot<Value>& { return slots[indices[k] - offset]; };
    double squares = 0;
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      const std::int64_t begin = a_.starts[i], end = a_.starts[i + 1];
      Value entry{keep * u[i]}, odd{};
      auto k = begin;
      for (; k + 1 < end; k += 2) {
        if constexpr (Prefetch) {
          __builtin_prefetch(&slot(k + lookahead));
          __builtin_prefetch(&slot(k + lookahead + 1));
        }
        entry += values[k] * slot(k).given;
        odd += values[k + 1] * slot(k + 1).given;
      }
      if (k < end) entry += values[k] * slot(k).given;
      entry += odd;
      u[i] = first_lane(entry);
      squares += u[i] * u[i];
      for (k = begin; k + 1 < end; k += 2) {
        slot(k).sum += values[k] * entry;
        slot(k + 1).sum += values[k + 1] * entry;
      }
      if (k < end) slot(k).sum += values[k] * entry;
    }
    return squares;
  }

  void add_products(MatrixView<double> out, std::size_t row, Range own) const {
    const std::int64_t begin = a_.starts[row], end = a_.starts[row + 1];
    for (auto k = begin; k < end; ++k) {
      const std::size_t j = a_.indices[k];
      if (j < own.begin || j >= own.end) continue;
      double* sums = &out(j, 0);
      const double value = a_.values[k];
      for (auto l = begin; l < end; ++l)
        if (a_.indices[l] <= a_.indices[k]) sums[a_.indices[l]] += value * a_.values[l];
    }
  }

  SparseView a_;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const SparseView& matrix) {
  return std::make_unique<SparseOperator>(matrix);
}

}  // namespace thalweg::least_squares
