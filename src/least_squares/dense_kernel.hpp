#pragma once
#include <thalweg/base/matrix.hpp>

namespace thalweg::least_squares {

/// Whether a sweep takes the entries as they are, or their squares.
enum class Entries { plain, squared };

/// u <- u + A v unless v is empty, and then sums <- sums + Aᵀu unless those are, in one trip through the
/// rows, which must be contiguous. Squared entries serve only one of the two.
void sweep_rows(MatrixView<const double> a, Entries entries, ConstSpan v, Span u, Span sums);
void sweep_rows(MatrixView<const float> a, Entries entries, ConstSpan v, Span u, Span sums);

}  // namespace thalweg::least_squares
