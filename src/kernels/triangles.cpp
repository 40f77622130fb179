#include "kernels/triangles.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

// Solving and factoring halve the matrix again and again, which leaves nearly all the work to the matrix
// product.
namespace thalweg {
namespace {

using View = MatrixView<double>;
using Accept = FunctionRef<bool(double&)>;

template <class T>
MatrixView<T> block(MatrixView<T> matrix, Range rows, Range columns) {
  return matrix.middle_rows(rows.begin, rows.size()).middle_columns(columns.begin, columns.size());
}

// All sides take each step together, so that neighbouring operations do not wait for each other.
void solve_small(Half half, MatrixView<const double> triangle, View sides) {
  const std::size_t size = triangle.rows;
  for (std::size_t step = 0; step < size; ++step) {
    const std::size_t j = half == Half::lower ? step : size - 1 - step;
    const std::size_t known = half == Half::lower ? 0 : j + 1;
    const double inverse = 1 / triangle(j, j);
    for (std::size_t i = 0; i < sides.rows; ++i) {
      double* side = &sides(i, 0);
      double rest = side[j];
      for (std::size_t k = known; k < known + step; ++k) rest -= triangle(j, k) * side[k];
      side[j] = rest * inverse;
    }
  }
}

void solve_by_halves(Half half, MatrixView<const double> triangle, View sides) {
  if (triangle.rows <= 8) return solve_small(half, triangle, sides);
  Range first = part_of(triangle.rows, 2, 0, 8), second{first.end, triangle.rows};
  if (half == Half::upper) std::swap(first, second);
  const View solved = sides.middle_columns(first.begin, first.size()),
             rest = sides.middle_columns(second.begin, second.size());
  solve_by_halves(half, block(triangle, first, first), solved);
  product(rest, solved, block(triangle, second, first).transposed(), Write::subtract);
  solve_by_halves(half, block(triangle, second, second), rest);
}

bool factor_by_rows(View matrix, Accept accept) {
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    const Span row{&matrix(i, 0), i};
    solve_triangle(Half::lower, matrix, row);
    double pivot = matrix(i, i) - dot(row, row);
    if (!accept(pivot)) return false;
    matrix(i, i) = std::sqrt(pivot);
  }
  return true;
}

}  // namespace

void solve_triangle(Half half, MatrixView<const double> triangle, Span b) {
  const std::size_t size = b.size();
  for (std::size_t step = 0; step < size; ++step) {
    const std::size_t i = half == Half::lower ? step : size - 1 - step;
    if (triangle.column_stride == 1) {
      const std::size_t known = half == Half::lower ? 0 : i + 1;
      b[i] = (b[i] - dot({&triangle(i, 0) + known, step}, b.subspan(known, step))) / triangle(i, i);
    } else {
      const std::size_t open = half == Half::lower ? i + 1 : 0, count = size - 1 - step;
      b[i] /= triangle(i, i);
      add_scaled(b.subspan(open, count), -b[i], {&triangle(0, i) + open, count});
    }
  }
}

void solve_triangle(Half half, MatrixView<const double> triangle, View sides) {
  if (sides.rows == 0) return;
  if (sides.rows == 1) return solve_triangle(half, triangle, Span(sides.data, sides.columns));
  const Range all{0, sides.columns};
  const std::size_t parts = part_count(sides.rows * sides.columns * sides.columns / 16);
  parallel_for(parts, [&](std::size_t part) {
    solve_by_halves(half, block(triangle, all, all), block(sides, part_of(sides.rows, parts, part), all));
  });
}

void multiply_lower(MatrixView<const double> lower, Span v, bool transposed, std::size_t width) {
  for (std::size_t step = 0; step < v.size(); ++step) {
    const std::size_t i = transposed ? step : v.size() - 1 - step, count = std::min(i, width - 1);
    const ConstSpan row{&lower(i, i - count), count};
    const Span before = v.subspan(i - count, count);
    if (transposed) add_scaled(before, v[i], row);
    v[i] = lower(i, i) * v[i] + (transposed ? 0 : dot(row, before));
  }
}

bool cholesky(View symmetric, Accept accept) {
  if (symmetric.rows <= 32) return factor_by_rows(symmetric, accept);
  const Range head = part_of(symmetric.rows, 2, 0, 8), tail{head.end, symmetric.rows};
  const View corner = block(symmetric, head, head), below = block(symmetric, tail, head);
  if (!cholesky(corner, accept)) return false;
  solve_triangle(Half::lower, corner, below);
  parallel_gram(block(symmetric, tail, tail), below.transposed(), Write::subtract);
  return cholesky(block(symmetric, tail, tail), accept);
}

bool cholesky(Matrix& symmetric) {
  return cholesky(symmetric.view(), [](double& pivot) { return pivot > 0 && pivot < infinity; });
}

void lower_solve(const Matrix& factor, Span b) { solve_triangle(Half::lower, factor.view(), b); }

void upper_solve(const Matrix& factor, Span b) { solve_triangle(Half::upper, factor.view().transposed(), b); }

void cholesky_solve(const Matrix& factor, Span b) {
  lower_solve(factor, b);
  upper_solve(factor, b);
}

}  // namespace thalweg
