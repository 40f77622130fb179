#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include <thalweg/kernels/qr.hpp>

#include "kernels/cache_line.hpp"
#include "kernels/copy_matrix.hpp"
#include "kernels/fold_kernel.hpp"

namespace thalweg {
namespace {

// An odd number of granules, so that neighbouring columns do not compete for the same cache sets.
constexpr std::size_t block_height = 9 * fold_granule;

std::size_t padded(std::size_t rows) { return (rows + fold_granule - 1) / fold_granule * fold_granule; }

MatrixView<const double> as_column(ConstSpan values) {
  return {values.data(), values.size(), values.empty() ? 0U : 1U, 1};
}

template <class T>
void fold_rows(Matrix& triangle, double* block, MatrixView<const T> rows, MatrixView<const double> sides,
               ConstSpan row_factors) {
  for (std::size_t first = 0; first < rows.rows; first += block_height) {
    const std::size_t count = std::min(block_height, rows.rows - first);
    const std::size_t height = padded(count);
    const MatrixView<double> filled{block, count, triangle.columns(), 1, height};
    copy_matrix(filled.middle_columns(0, rows.columns), rows.middle_rows(first, count));
    if (rows.columns < triangle.columns())
      copy_matrix(filled.middle_columns(rows.columns, sides.columns), sides.middle_rows(first, count));
    for (std::size_t j = 0; j < triangle.columns(); ++j) {
      double* column = block + j * height;
      if (!row_factors.empty())
        for (std::size_t i = 0; i < count; ++i) column[i] *= row_factors[first + i];
      std::fill(column + count, column + height, 0.0);
    }
    fold_block(triangle, block, height);
  }
}

}  // namespace

TriangularFactor::TriangularFactor(std::size_t columns, std::size_t sides)
    : triangle_(columns + 1 - sides, columns), block_(columns * block_height + line_doubles) {}

void TriangularFactor::clear() { std::ranges::fill(triangle_.values(), 0.0); }

void TriangularFactor::add_rows(MatrixView<const double> rows, ConstSpan last_column, ConstSpan row_factors) {
  fold_rows(triangle_, line_aligned(block_), rows, as_column(last_column), row_factors);
}

void TriangularFactor::add_rows(MatrixView<const float> rows, ConstSpan last_column, ConstSpan row_factors) {
  fold_rows(triangle_, line_aligned(block_), rows, as_column(last_column), row_factors);
}

void TriangularFactor::add_rows_and_sides(MatrixView<const double> rows, MatrixView<const double> sides) {
  fold_rows(triangle_, line_aligned(block_), rows, sides, {});
}

void TriangularFactor::add_diagonal(ConstSpan diagonal) {
  double* block = line_aligned(block_);
  for (std::size_t first = 0; first < diagonal.size(); first += block_height) {
    const std::size_t count = std::min(block_height, diagonal.size() - first);
    const std::size_t height = padded(count);
    std::fill_n(block, height * triangle_.columns(), 0.0);
    for (std::size_t i = 0; i < count; ++i) block[(first + i) * height + i] = diagonal[first + i];
    fold_block(triangle_, block, height);
  }
}

void TriangularFactor::merge(const Ranks& ranks) {
  if (ranks.count() == 1) return;
  const Span own = triangle_.values();
  const auto all = ranks.gather(std::string(reinterpret_cast<const char*>(own.data()), own.size_bytes()));
  clear();
  Matrix other(triangle_.rows(), triangle_.columns());
  for (const std::string& bytes : all) {
    std::memcpy(other.values().data(), bytes.data(), bytes.size());
    add_rows(std::as_const(other).view());
  }
}

MatrixView<const double> TriangularFactor::leading() const {
  const std::size_t size = triangle_.rows() - 1;
  return triangle_.view().middle_rows(0, size).middle_columns(0, size);
}

Vector TriangularFactor::right_side() const {
  Vector side(triangle_.rows() - 1);
  for (std::size_t i = 0; i < side.size(); ++i) side[i] = triangle_(i, side.size());
  return side;
}

double TriangularFactor::residual_norm() const { return std::abs(triangle_.values().back()); }

}  // namespace thalweg
