#include <cmath>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

// The factorisation halves the matrix again and again, which leaves nearly all the work to the matrix
// product.
namespace thalweg {
namespace {

using View = MatrixView<double>;

View block(View matrix, Range rows, Range columns) {
  return matrix.middle_rows(rows.begin, rows.size()).middle_columns(columns.begin, columns.size());
}

// b <- L⁻¹ b, for the leading b.size() rows of L.
void substitute(MatrixView<const double> factor, Span b) {
  for (std::size_t i = 0; i < b.size(); ++i) {
    b[i] = (b[i] - dot({&factor(i, 0), i}, b.first(i))) / factor(i, i);
  }
}

// rows <- rows L⁻ᵀ
void solve_rows(View factor, View rows) {
  const std::size_t size = factor.rows;
  if (size <= 8) {
    // By columns, so that neighbouring operations do not wait for each other.
    for (std::size_t j = 0; j < size; ++j) {
      const double inverse = 1 / factor(j, j);
      for (std::size_t i = 0; i < rows.rows; ++i) {
        rows(i, j) = (rows(i, j) - dot({&factor(j, 0), j}, {&rows(i, 0), j})) * inverse;
      }
    }
    return;
  }
  const Range head = part_of(size, 2, 0, 8), tail{head.end, size};
  const View solved = rows.middle_columns(0, head.size()),
             rest = rows.middle_columns(tail.begin, tail.size());
  solve_rows(block(factor, head, head), solved);
  product(rest, solved, block(factor, tail, head).transposed(), Write::subtract);
  solve_rows(block(factor, tail, tail), rest);
}

bool factor_by_rows(View matrix) {
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    const Span row{&matrix(i, 0), i};
    substitute(matrix, row);
    const double pivot = matrix(i, i) - dot(row, row);
    if (!(pivot > 0 && pivot < infinity)) return false;
    matrix(i, i) = std::sqrt(pivot);
  }
  return true;
}

bool factor_by_halves(View matrix) {
  if (matrix.rows <= 32) return factor_by_rows(matrix);
  const Range head = part_of(matrix.rows, 2, 0, 8), tail{head.end, matrix.rows};
  const View corner = block(matrix, head, head), below = block(matrix, tail, head);
  if (!factor_by_halves(corner)) return false;
  const std::size_t parts = part_count(tail.size() * head.size() * head.size() / 16);
  parallel_for(parts, [&](std::size_t part) {
    const Range rows = part_of(below.rows, parts, part);
    solve_rows(corner, below.middle_rows(rows.begin, rows.size()));
  });
  parallel_gram(block(matrix, tail, tail), below.transposed(), Write::subtract);
  return factor_by_halves(block(matrix, tail, tail));
}

}  // namespace

bool cholesky(Matrix& symmetric) { return factor_by_halves(symmetric.view()); }

void lower_solve(const Matrix& factor, Span b) { substitute(factor.view(), b); }

void upper_solve(const Matrix& factor, Span b) {
  for (std::size_t i = b.size(); i-- > 0;) {
    b[i] /= factor(i, i);
    add_scaled(b.first(i), -b[i], factor.row(i).first(i));
  }
}

void cholesky_solve(const Matrix& factor, Span b) {
  lower_solve(factor, b);
  upper_solve(factor, b);
}

}  // namespace thalweg
