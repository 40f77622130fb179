#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>

#include "least_squares/blocks.hpp"
#include "least_squares/operator.hpp"

namespace thalweg::least_squares {
namespace {

// Side by side, so that the cache line fetched to read v[j] is at hand when the row adds to column j.
struct Slot {
  double given = 0;
  double sum = 0;
};

// The rows of one thread, with a slot for each column that they reach.
struct Part {
  Range rows;
  Range columns;
  std::vector<Slot> slots;
  double squares = 0;
  std::size_t band = 0;
  double pairs = 0;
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

  Survey survey() override {
    parallel_for(parts_.size(), [&](std::size_t p) {
      measure_reach(parts_[p]);
      measure_columns(parts_[p]);
    });
    Survey found{.squares = Vector(a_.columns), .magnitudes = Vector(a_.columns)};
    found.pass_work = static_cast<double>(entries() + 2 * a_.rows);
    for (const Part& part : parts_) {
      found.band = std::max(found.band, part.band);
      found.gram_work += part.pairs;
      for (std::size_t k = 0; k < part.slots.size(); ++k) {
        found.squares[part.columns.begin + k] += part.slots[k].given;
        found.magnitudes[part.columns.begin + k] += part.slots[k].sum;
      }
    }
    return found;
  }

  double pass(Span v, double keep, Span u) override {
    parallel_for(parts_.size(), [&](std::size_t p) { sweep(parts_[p], v, keep, u); });
    for_each_block(v.size(), [&](Range block) {
      std::ranges::fill(slice(v, block), 0.0);
      for (const Part& part : parts_) {
        const Range both = overlap(block, part.columns);
        for (std::size_t j = both.begin; j < both.end; ++j) v[j] += part.slots[j - part.columns.begin].sum;
      }
    });
    double squares = 0;
    for (const Part& part : parts_) squares += part.squares;
    return squares;
  }

  void copy_rows(std::size_t first, MatrixView<double> out) override {
    for (std::size_t i = 0; i < out.rows; ++i) {
      for (std::size_t j = 0; j < out.columns; ++j) out(i, j) = 0;
      for (auto k = a_.starts[first + i]; k < a_.starts[first + i + 1]; ++k)
        out(i, a_.indices[k]) += a_.values[k];
    }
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
    if (band > 0) part.columns = {lowest, highest + 1};
    part.band = band;
    part.pairs = static_cast<double>(pairs);
  }

  void measure_columns(Part& part) const {
    part.slots.resize(part.columns.size());
    const std::size_t offset = part.columns.begin;
    for (auto k = a_.starts[part.rows.begin]; k < a_.starts[part.rows.end]; ++k) {
      Slot& slot = part.slots[a_.indices[k] - offset];
      slot.given += a_.values[k] * a_.values[k];
      slot.sum += std::abs(a_.values[k]);
    }
  }

  void sweep(Part& part, ConstSpan v, double keep, Span u) const {
    const std::size_t offset = part.columns.begin;
    Slot* slots = part.slots.data();
    for (std::size_t j = 0; j < part.slots.size(); ++j) slots[j] = {v[offset + j], 0};
    const std::int32_t* indices = a_.indices.data();
    const double* values = a_.values.data();
    double squares = 0;
    for (std::size_t i = part.rows.begin; i < part.rows.end; ++i) {
      const std::int64_t begin = a_.starts[i], end = a_.starts[i + 1];
      double entry = 0;
      for (auto k = begin; k < end; ++k) entry += values[k] * slots[indices[k] - offset].given;
      u[i] = entry += keep * u[i];
      squares += entry * entry;
      for (auto k = begin; k < end; ++k) slots[indices[k] - offset].sum += values[k] * entry;
    }
    part.squares = squares;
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
