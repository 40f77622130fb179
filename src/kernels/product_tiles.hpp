#pragma once
#include <cstddef>

#include <thalweg/kernels/matrix_product.hpp>

// The parts of the matrix product that depend on the instruction set.
namespace thalweg {

inline constexpr std::size_t tile_rows = 6;
inline constexpr std::size_t most_tile_vectors = 4;
inline constexpr std::size_t most_tile_bytes = most_tile_vectors * 64;

template <class T>
struct ProductTiles {
  /// A few rows by a few whole vectors of out <- a * b, summed in registers. Rows of `out` and `b` are
  /// contiguous, and `a` gives the number of rows and the depth.
  using Tile = void (*)(T* out, std::size_t out_stride, const MatrixView<const T>& a, const T* b,
                        std::size_t b_stride, Write write);

  std::size_t lanes = 0;
  std::size_t width = 0;                             ///< Columns of the widest tile.
  Tile tile[tile_rows / 2][most_tile_vectors] = {};  ///< By (rows - 1) / 2 and vectors - 1.
  /// Copies `b` into panels of `width` columns, one after the other, padded with zeros to whole vectors.
  void (*pack)(T* panels, const MatrixView<const T>& b) = nullptr;
  /// out[i] <- row i of a, which is contiguous, times x.
  void (*dot_rows)(T* out, const MatrixView<const T>& a, const T* x) = nullptr;
};

template <class T>
const ProductTiles<T>& product_tiles();
template <>
const ProductTiles<float>& product_tiles();
template <>
const ProductTiles<double>& product_tiles();

}  // namespace thalweg
