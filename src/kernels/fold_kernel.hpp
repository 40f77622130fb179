#pragma once
#include <cstddef>

#include <thalweg/base/matrix.hpp>

namespace thalweg {

/// A block's height is a multiple of this, so that its columns are whole pairs of vectors.
inline constexpr std::size_t fold_granule = 16;

/// triangle <- the R of [triangle; block], by one Householder reflection for each column. The block is
/// column-major, `height` rows high, and is spoiled. The triangle's last row takes only the lengths of what
/// is left of the columns from there on.
void fold_block(Matrix& triangle, double* block, std::size_t height);

}  // namespace thalweg
