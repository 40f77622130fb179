#pragma once
#include <algorithm>
#include <cstddef>

#include <thalweg/base/matrix.hpp>

namespace thalweg {

/// to <- from, in any layouts.
template <class T>
void copy_matrix(MatrixView<double> to, MatrixView<T> from) {
  if (to.column_stride > to.row_stride) return copy_matrix(to.transposed(), from.transposed());
  // Where the layouts differ, the lines that a strip reads stay in the cache from one row to the next.
  const std::size_t strip = from.column_stride == 1 ? from.columns : 48;
  for (std::size_t first = 0; first < from.columns; first += strip) {
    const std::size_t end = std::min(from.columns, first + strip);
    for (std::size_t i = 0; i < from.rows; ++i)
      for (std::size_t j = first; j < end; ++j) to(i, j) = from(i, j);
  }
}

}  // namespace thalweg
