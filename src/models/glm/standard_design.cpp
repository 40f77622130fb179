#include "models/glm/standard_design.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <thalweg/base/error.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {

std::size_t rows_of(const DesignView& design) {
  return std::visit([](const auto& x) { return x.rows; }, design);
}

std::size_t columns_of(const DesignView& design) {
  return std::visit([](const auto& x) { return x.columns; }, design);
}

namespace glm {
namespace {

std::span<const std::int32_t> indices_of(const SparseView& x, Range rows) {
  if (rows.size() == 0) return {};
  return x.indices.subspan(x.starts[rows.begin], x.starts[rows.end] - x.starts[rows.begin]);
}

void validate(const SparseView& x) {
  if (x.rows == 0) return;
  const auto stored = static_cast<std::int64_t>(std::min(x.indices.size(), x.values.size()));
  if (x.starts.size() != x.rows + 1 || x.starts[0] < 0 || x.starts.back() > stored ||
      !std::ranges::is_sorted(x.starts)) {
    throw Error("The sparse design needs a rising start for each row, and an end, within its entries.");
  }
  const std::size_t parts = part_count(stored / 4);
  parallel_for(parts, [&](std::size_t part) {
    const auto indices = indices_of(x, part_of(x.rows, parts, part));
    std::uint32_t largest = 0;
    for (const std::int32_t index : indices) largest = std::max(largest, static_cast<std::uint32_t>(index));
    if (indices.empty() || largest < x.columns) return;
    throw Error(fmt::format("The sparse design has {} columns, but an entry is at index {}.", x.columns,
                            static_cast<std::int32_t>(largest)));
  });
}

Vector entry_counts(const StandardDesign& design, const std::vector<Range>& ranges) {
  std::vector<Vector> counts(std::max<std::size_t>(ranges.size(), 1));
  counts[0].resize(design.columns);
  parallel_for(ranges.size(), [&](std::size_t part) {
    counts[part].resize(design.columns);
    for (const std::int32_t index : indices_of(*design.sparse(), ranges[part])) ++counts[part][index];
  });
  for (std::size_t part = 1; part < counts.size(); ++part) add_scaled(counts[0], 1, counts[part]);
  design.ranks->sum(counts[0]);
  return std::move(counts[0]);
}

// Centring any other column of a sparse design would fill it in.
std::vector<std::size_t> columns_in_every_row(const StandardDesign& design) {
  std::vector<std::size_t> columns(design.columns);
  std::iota(columns.begin(), columns.end(), 0);
  if (design.sparse() == nullptr) return columns;
  // A few rows rule out every column of most sparse designs.
  for (const std::size_t most : {std::size_t{1000}, design.total_rows}) {
    if (columns.empty()) break;
    const std::size_t rows = std::min(design.rows, most - std::min(most, design.first_row));
    const std::size_t parts = part_count(rows * static_cast<std::size_t>(design.row_entries));
    std::vector<Range> ranges;
    for (std::size_t part = 0; part < parts; ++part) ranges.push_back(part_of(rows, parts, part));
    const Vector counts = entry_counts(design, ranges);
    const auto needed = static_cast<double>(std::min(most, design.total_rows));
    std::erase_if(columns, [&](std::size_t j) { return counts[j] != needed; });
  }
  return columns;
}

// A few rows, with a value for each of `columns`, and a last one that is 1 if the row was taken.
Matrix few_rows(const StandardDesign& design, ConstSpan weights, const std::vector<std::size_t>& columns) {
  const std::size_t wanted = columns.size() > design.total_rows && columns.size() > 200 ? 9 : 27;
  const std::size_t stride = std::max<std::size_t>((design.total_rows + wanted - 1) / wanted, 1);
  std::vector<std::size_t> place(design.columns, columns.size());
  for (std::size_t k = 0; k < columns.size(); ++k) place[columns[k]] = k;
  Matrix values(wanted, columns.size() + 1);
  for (const std::size_t row : sampled_rows(design, stride, 1, 0)) {
    if (!weights.empty() && weights[row] == 0) continue;
    const Span line = values.row((design.first_row + row) / stride);
    design.for_each_entry({row, row + 1}, [&](std::size_t, std::size_t j, double x) {
      line[place[j]] = std::isfinite(x) ? x : 0;
    });
    line.back() = 1;
  }
  design.ranks->sum(values.values());
  return values;
}

double power_of_two_below(double positive) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(positive) &
                               std::bit_cast<std::uint64_t>(infinity));
}

// Medians of three, again and again, for all columns at once. It overwrites the lines.
ConstSpan rough_medians(std::vector<Span> lines) {
  while (lines.size() > 1) {
    const std::size_t groups = (lines.size() + 2) / 3;
    for (std::size_t group = 0; group < groups; ++group) {
      const Span a = lines[group], b = lines[group + groups], c = lines[(group + 2 * groups) % lines.size()];
      for (std::size_t k = 0; k < a.size(); ++k) {
        const double low = std::min(a[k], b[k]), high = std::max(a[k], b[k]), third = c[k];
        a[k] = std::max(low, std::min(high, third));
      }
    }
    lines.resize(groups);
  }
  return lines[0];
}

}  // namespace

StandardDesign::StandardDesign(const DesignView& design, const Ranks& all_ranks)
    : view(design),
      ranks(&all_ranks),
      rows(rows_of(design)),
      columns(columns_of(design)),
      centre(columns),
      factor(columns, 1.0) {
  if (sparse() != nullptr) validate(*sparse());
  Vector counts(ranks->count() + 1);
  counts[ranks->index()] = static_cast<double>(rows);
  counts.back() = static_cast<double>(sparse() ? indices_of(*sparse(), {0, rows}).size() : rows * columns);
  ranks->sum(counts);
  for (std::size_t rank = 0; rank < ranks->count(); ++rank) {
    if (rank == ranks->index()) first_row = total_rows;
    total_rows += static_cast<std::size_t>(counts[rank]);
  }
  row_entries = counts.back() / static_cast<double>(std::max<std::size_t>(total_rows, 1));
}

// The median ignores outliers, and is a value of the column: a constant one becomes exactly zero.
void StandardDesign::standardise(ConstSpan weights, bool centre_columns) {
  const std::vector<std::size_t> full = columns_in_every_row(*this);
  Matrix values = few_rows(*this, weights, full);
  std::vector<Span> lines;
  Vector lows(full.size(), infinity), highs(full.size(), -infinity);
  for (std::size_t i = 0; i < values.rows(); ++i) {
    if (values(i, full.size()) == 0) continue;
    const Span line = lines.emplace_back(values.row(i));
    for (std::size_t k = 0; k < full.size(); ++k) {
      const double x = line[k];
      lows[k] = x < lows[k] ? x : lows[k];
      highs[k] = x > highs[k] ? x : highs[k];
    }
  }
  if (lines.empty()) return;
  const ConstSpan medians = rough_medians(std::move(lines));
  for (std::size_t k = 0; k < full.size(); ++k) {
    const double middle = centre_columns ? medians[k] : 0;
    double spread = std::max(highs[k] - middle, middle - lows[k]);
    if (spread == 0) spread = std::abs(middle);
    centre[full[k]] = middle;
    centred = centred || middle != 0;
    if (std::isnormal(spread)) factor[full[k]] = 1 / power_of_two_below(spread);
  }
}

std::vector<std::size_t> sampled_rows(const StandardDesign& design, std::size_t stride, std::size_t run,
                                      std::uint64_t seed) {
  const std::size_t stretch = stride * run, end = design.first_row + design.rows;
  std::vector<std::size_t> rows;
  rows.reserve(design.rows / stride + 2 * run);
  for (std::size_t start = design.first_row / stretch * stretch; start < end; start += stretch) {
    const std::size_t first = start + run * Random(seed + start).below(stride);
    for (std::size_t row = std::max(first, design.first_row); row < std::min(first + run, end); ++row) {
      rows.push_back(row - design.first_row);
    }
  }
  return rows;
}

}  // namespace glm
}  // namespace thalweg
