#pragma once
#include <cstddef>
#include <memory>

#include <thalweg/base/matrix.hpp>

namespace thalweg {

/// Columns of equal length, one after another. A large block takes memory only where it is written, and
/// can give it back column by column, so a table can turn into a matrix without being held twice.
class ColumnBlock {
 public:
  ColumnBlock() = default;
  /// Starts at zero.
  ColumnBlock(std::size_t rows, std::size_t columns);

  Span column(std::size_t index) { return {values_.get() + index * stride_, rows_}; }
  /// The top left corner.
  MatrixView<const double> view(std::size_t rows, std::size_t columns) const {
    return {values_.get(), rows, columns, 1, stride_};
  }
  /// Takes the memory of a new block at once, on all threads.
  void claim_pages();
  /// Frees a column that will not be read again.
  void release(Span column);

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(double* values) const;
  };

  std::size_t rows_ = 0;
  std::size_t stride_ = 0;
  std::unique_ptr<double, Unmap> values_;
};

}  // namespace thalweg
