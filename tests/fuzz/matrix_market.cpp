#include <thalweg/io/matrix_market.hpp>

#include <algorithm>
#include <cmath>

#include "fuzz.hpp"

namespace thalweg::fuzz {
namespace {

// A times (1, 2, 3, ...).
Vector product_of(const MatrixFile& file) {
  Vector product(file.rows);
  const auto add = [&](std::size_t row, std::size_t column, double value) {
    require(row < file.rows && column < file.columns, "each entry is within the matrix");
    require(std::isfinite(value), "each entry is finite");
    product[row] += value * static_cast<double>(column + 1);
  };
  if (const auto* sparse = std::get_if<SparseMatrix>(&file.own_rows)) {
    require(sparse->starts.back() == std::ssize(sparse->values), "the rows hold all the entries");
    for (std::size_t row = 0; row < sparse->rows; ++row) {
      for (auto entry = sparse->starts[row]; entry < sparse->starts[row + 1]; ++entry)
        add(row, sparse->indices[entry], sparse->values[entry]);
    }
  } else {
    const Matrix& dense = std::get<Matrix>(file.own_rows);
    for (std::size_t row = 0; row < dense.rows(); ++row) {
      for (std::size_t column = 0; column < dense.columns(); ++column) add(row, column, dense(row, column));
    }
  }
  return product;
}

}  // namespace

void try_input(std::string_view input) {
  const MemoryFile file(input);
  const auto matrix = unless_refused([&] { return read_matrix_market(file.path()); });
  // Empty rows are legal by the million, and going through them again would only slow the search.
  if (matrix && std::max(matrix->rows, matrix->columns) > 10'000) return;
  const auto column = unless_refused([&] { return read_column(file.path()); });
  const std::optional<Vector> product = matrix ? product_of(*matrix) : column;
  if (matrix && matrix->columns == 1)
    require(column && same(*column, *product), "a column reads the same as a matrix and as a vector");

  const std::optional<std::string> saved = saved_on_windows(input);
  if (!product || !saved) return;
  const MemoryFile copy(*saved);
  const auto other = unless_refused(
      [&] { return matrix ? product_of(read_matrix_market(copy.path())) : read_column(copy.path()); });
  require(other && same(*other, *product), "line ends and a byte order mark change nothing");
}

}  // namespace thalweg::fuzz
