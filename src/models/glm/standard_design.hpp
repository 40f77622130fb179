#pragma once
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/ranks.hpp>
#include <thalweg/models/glm.hpp>

namespace thalweg::glm {

/// The caller's rows, seen as zᵢⱼ = (xᵢⱼ − centre[j]) · factor[j]. Nothing is copied.
///
/// The solvers work on coefficients θ of z. Each output has a run of `width()` of them, with the intercept
/// first, even in a model that holds it at zero.
struct StandardDesign {
  DesignView view;
  const Ranks* ranks = &one_process;
  std::size_t rows = 0;  ///< On this rank.
  std::size_t columns = 0;
  std::size_t first_row = 0;  ///< Among the rows of all ranks.
  std::size_t total_rows = 0;
  double row_entries = 0;  ///< Stored in a row, on average.
  Vector centre;           ///< Of a sparse design, zero unless the column is stored in every row.
  Vector factor;           ///< Powers of two, so that scaling is exact.
  bool centred = false;

  /// With centres of zero and factors of one. Throws an Error for a sparse design that is malformed.
  StandardDesign(const DesignView& design, const Ranks& all_ranks);

  /// Takes each column's centre and factor from a few rows. They only keep the arithmetic in range and
  /// free of cancellation, so they may be rough: no answer depends on them.
  void standardise(ConstSpan weights, bool centre_columns);

  std::size_t width() const { return columns + 1; }
  const SparseView* sparse() const { return std::get_if<SparseView>(&view); }
  /// The relative error that storing a value, or writing it with 15 digits, may have brought.
  double rounding() const { return std::holds_alternative<MatrixView<const float>>(view) ? 1.2e-7 : 3e-14; }
  /// How far the zero of coefficient `index`'s column is from its centre, in standard units.
  double offset(std::size_t index) const {
    const std::size_t place = index % width();
    return place == 0 ? 0 : centre[place - 1] * factor[place - 1];
  }

  /// Calls `visit(row, column, x − centre)` for each stored entry of these rows, in the order of memory.
  template <class Visit>
  void for_each_entry(Range range, const Visit& visit) const {
    std::visit([&](const auto& x) { visit_entries(x, range, visit); }, view);
  }

 private:
  template <class T, class Visit>
  void visit_entries(MatrixView<const T> x, Range range, const Visit& visit) const {
    if (x.column_stride <= x.row_stride) {
      for (std::size_t i = range.begin; i < range.end; ++i) {
        for (std::size_t j = 0; j < columns; ++j) visit(i, j, x(i, j) - centre[j]);
      }
      return;
    }
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = range.begin; i < range.end; ++i) visit(i, j, x(i, j) - centre[j]);
    }
  }

  template <class Visit>
  void visit_entries(const SparseView& x, Range range, const Visit& visit) const {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      for (std::int64_t at = x.starts[i]; at < x.starts[i + 1]; ++at) {
        const auto j = static_cast<std::size_t>(x.indices[at]);
        visit(i, j, centred ? x.values[at] - centre[j] : x.values[at]);
      }
    }
  }
};

/// This rank's rows among one random run of `run` rows out of every `stride` runs. Sorted rows are thus
/// sampled evenly, and the choice does not depend on how the rows are shared out.
std::vector<std::size_t> sampled_rows(const StandardDesign& design, std::size_t stride, std::size_t run,
                                      std::uint64_t seed);

}  // namespace thalweg::glm
