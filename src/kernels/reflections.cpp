#include "kernels/reflections.hpp"

#include <algorithm>
#include <array>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/vector_ops.hpp>

// The product of the reflections is I − V T Vᵀ, with T triangular (Schreiber and Van Loan, 1989).
namespace thalweg {
namespace {

using View = MatrixView<double>;

// So many columns stay in the cache between their two products.
constexpr std::size_t together = 48;

void find_triangle(View triangle, MatrixView<const double> vectors, ConstSpan taus) {
  std::array<double, most_reflections * most_reflections> storage;
  const View overlaps{storage.data(), taus.size(), taus.size()};
  gram(overlaps, vectors.transposed());
  for (std::size_t k = 0; k < taus.size(); ++k) {
    triangle(k, k) = taus[k];
    for (std::size_t i = 0; i < k; ++i)
      triangle(i, k) = -taus[k] * dot({&triangle(i, i), k - i}, {&overlaps(k, i), k - i});
  }
}

void reflect_some(MatrixView<const double> vectors, View triangle, View columns, View tops) {
  alignas(64) std::array<double, together * most_reflections> first, second;
  const View shares{first.data(), columns.rows, vectors.rows},
      weights{second.data(), columns.rows, vectors.rows};
  product(shares, columns, vectors.transposed());
  for (std::size_t k = 0; k < tops.columns; ++k)
    for (std::size_t j = 0; j < tops.rows; ++j) shares(j, k) += tops(j, k);
  product(weights, shares, triangle);
  for (std::size_t k = 0; k < tops.columns; ++k)
    for (std::size_t j = 0; j < tops.rows; ++j) tops(j, k) -= weights(j, k);
  product(columns, weights, vectors, Write::subtract);
}

}  // namespace

void reflect_together(MatrixView<const double> vectors, ConstSpan taus, View columns, View tops,
                      FunctionRef<void(Range)> done) {
  alignas(64) std::array<double, most_reflections * most_reflections> storage{};
  const View triangle{storage.data(), taus.size(), taus.size()};
  find_triangle(triangle, vectors, taus);
  const std::size_t parts = part_count(columns.rows * columns.columns * taus.size() / 3);
  parallel_for(parts, [&](std::size_t part) {
    const Range own = part_of(columns.rows, parts, part);
    for (std::size_t first = own.begin; first < own.end; first += together) {
      const std::size_t count = std::min(together, own.end - first);
      reflect_some(vectors, triangle, columns.middle_rows(first, count), tops.middle_rows(first, count));
      done({first, first + count});
    }
  });
}

}  // namespace thalweg
