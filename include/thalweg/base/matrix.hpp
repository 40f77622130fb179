#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// Someone else's dense array, row-major or column-major, read in place. Strides count elements.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_stride = columns;
  std::size_t column_stride = 1;

  T& operator()(std::size_t row, std::size_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  /// Only where `column_stride` is 1.
  std::span<T> row(std::size_t index) const { return {data + index * row_stride, columns}; }
  MatrixView transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  MatrixView middle_rows(std::size_t first, std::size_t count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride};
  }
  MatrixView middle_columns(std::size_t first, std::size_t count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
  operator MatrixView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, columns, row_stride, column_stride};
  }
};

/// A dense row-major matrix that starts at zero.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  double& operator()(std::size_t row, std::size_t column) { return values_[row * columns_ + column]; }
  double operator()(std::size_t row, std::size_t column) const { return values_[row * columns_ + column]; }
  Span row(std::size_t index) { return {values_.data() + index * columns_, columns_}; }
  ConstSpan row(std::size_t index) const { return {values_.data() + index * columns_, columns_}; }
  Span values() { return values_; }
  ConstSpan values() const { return values_; }
  MatrixView<double> view() { return {values_.data(), rows_, columns_}; }
  MatrixView<const double> view() const { return {values_.data(), rows_, columns_}; }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  Vector values_;
};

/// Someone else's compressed sparse rows: row i holds entries [starts[i], starts[i + 1]).
struct SparseView {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> indices;
  ConstSpan values;
};

/// Compressed sparse rows, laid out as `SparseView` says.
struct SparseMatrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<std::int64_t> starts{0};
  std::vector<std::int32_t> indices;
  Vector values;

  SparseView view() const { return {rows, columns, starts, indices, values}; }
};

}  // namespace thalweg
