#pragma once
#include <thalweg/base/matrix.hpp>

namespace thalweg::least_squares {

/// u <- u + A v unless v is empty, and then sums <- sums + Aᵀu, in one trip through the rows, which must be
/// contiguous. Either v or the sums may be empty.
void sweep_rows(MatrixView<const double> a, ConstSpan v, Span u, Span sums);
void sweep_rows(MatrixView<const float> a, ConstSpan v, Span u, Span sums);

/// Adds Aᵀb to `sums`, and the columns' sums of squares to `squares`. Rows or columns must be contiguous.
void measure_columns(MatrixView<const double> a, ConstSpan b, Span sums, Span squares);
void measure_columns(MatrixView<const float> a, ConstSpan b, Span sums, Span squares);

}  // namespace thalweg::least_squares
