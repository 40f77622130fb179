#include "kernels/product_tiles.hpp"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/product_tiles.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Six rows of sums fill 12 of 16 vector registers, or 24 of 32.
constexpr std::size_t tile_vectors = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 4 : 2;

template <class T>
using Tag = hn::CappedTag<T, most_tile_bytes / most_tile_vectors / sizeof(T)>;
template <class T>
constexpr std::size_t lanes = hn::MaxLanes(Tag<T>{});

// Of an odd number of rows, the last is worked out twice and written once.
template <class T, std::size_t Rows, std::size_t Vectors>
void tile(T* out, std::size_t out_stride, const MatrixView<const T>& a, const T* b, std::size_t b_stride,
          Write write) {
  const Tag<T> d;
  const std::size_t rows = a.rows, row_stride = a.row_stride, column_stride = a.column_stride;
  const std::size_t last_row = (rows - 1) * row_stride;
  hn::Vec<Tag<T>> sums[Rows * Vectors];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(d);

  const T* column = a.data;
#pragma GCC unroll 2
  for (std::size_t k = a.columns; k > 0; --k, column += column_stride, b += b_stride) {
#pragma GCC unroll 24
    for (std::size_t i = 0; i < Rows * Vectors; ++i) {
      const std::size_t row = i / Vectors;
      const auto left = hn::Set(d, column[row + 1 < Rows ? row * row_stride : last_row]);
      sums[i] = hn::MulAdd(left, hn::LoadU(d, b + i % Vectors * lanes<T>), sums[i]);
    }
  }

  const auto sign = hn::Set(d, write == Write::subtract ? -1 : 1);
#pragma GCC unroll 24
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    if (i / Vectors + 1 == Rows && rows < Rows) break;
    T* place = out + i / Vectors * out_stride + i % Vectors * lanes<T>;
    hn::StoreU(write == Write::overwrite ? sums[i] : hn::MulAdd(sign, sums[i], hn::LoadU(d, place)), d,
               place);
  }
}

// Transposes a square of 16 bytes a side.
template <class T>
HWY_INLINE void transpose_square(T* to, std::size_t to_stride, const T* from, std::size_t from_stride) {
  constexpr std::size_t side = 16 / sizeof(T);
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t i = 0; i < side * side; ++i) {
    to[i / side * to_stride + i % side] = from[i % side * from_stride + i / side];
  }
#else
  const hn::FixedTag<T, side> d;
  const auto load = [&](std::size_t i) HWY_ATTR { return hn::LoadU(d, from + i * from_stride); };
  const auto store_pair = [&](std::size_t i, auto x, auto y) HWY_ATTR {
    hn::StoreU(hn::InterleaveLower(d, x, y), d, to + i * to_stride);
    hn::StoreU(hn::InterleaveUpper(d, x, y), d, to + (i + 1) * to_stride);
  };
  if constexpr (side == 2) {
    store_pair(0, load(0), load(1));
  } else {
    const auto x0 = load(0), x1 = load(1), x2 = load(2), x3 = load(3);
    store_pair(0, hn::InterleaveLower(d, x0, x2), hn::InterleaveLower(d, x1, x3));
    store_pair(2, hn::InterleaveUpper(d, x0, x2), hn::InterleaveUpper(d, x1, x3));
  }
#endif
}

template <class T>
void pack(T* panels, const MatrixView<const T>& source) {
  constexpr std::size_t width = tile_vectors * lanes<T>, side = 16 / sizeof(T);
  const Tag<T> d;
  const MatrixView<const T> b = source;
  const auto place = [&](std::size_t k, std::size_t j) {
    return panels + (j / width * b.rows + k) * width + j % width;
  };
  if (const std::size_t ragged = b.columns % lanes<T>; ragged > 0) {
    for (std::size_t k = 0; k < b.rows; ++k) hn::Store(hn::Zero(d), d, place(k, b.columns - ragged));
  }
  // Vector instructions copy the first `rows` by `columns`.
  std::size_t rows = 0, columns = 0;
  if (b.column_stride == 1) {
    rows = b.rows;
    columns = b.columns / lanes<T> * lanes<T>;
    for (std::size_t k = 0; k < rows; ++k) {
      const T* row = &b(k, 0);
      for (std::size_t j = 0; j < columns; j += lanes<T>) hn::Store(hn::LoadU(d, row + j), d, place(k, j));
    }
  } else if (b.row_stride == 1 && width % side == 0) {
    rows = b.rows / side * side;
    columns = b.columns / side * side;
    for (std::size_t j = 0; j < columns; j += side) {
      for (std::size_t k = 0; k < rows; k += side)
        transpose_square(place(k, j), width, &b(k, j), b.column_stride);
    }
  }
  for (std::size_t j = rows < b.rows ? 0 : columns; j < b.columns; ++j) {
    for (std::size_t k = j < columns ? rows : 0; k < b.rows; ++k) *place(k, j) = b(k, j);
  }
}

template <class T>
void dot_rows(T* out, const MatrixView<const T>& a, const T* x) {
  constexpr std::size_t together = 4;
  const Tag<T> d;
  const std::size_t whole = a.columns / lanes<T> * lanes<T>;
  for (std::size_t first = 0; first < a.rows; first += together) {
    const T* rows[together];
    hn::Vec<Tag<T>> sums[together];
    for (std::size_t i = 0; i < together; ++i) {
      rows[i] = &a(std::min(first + i, a.rows - 1), 0);
      sums[i] = hn::Zero(d);
    }
    for (std::size_t k = 0; k < whole; k += lanes<T>) {
      for (std::size_t i = 0; i < together; ++i) {
        sums[i] = hn::MulAdd(hn::LoadU(d, rows[i] + k), hn::LoadU(d, x + k), sums[i]);
      }
    }
    T totals[together];
    for (std::size_t i = 0; i < together; ++i) totals[i] = hn::GetLane(hn::SumOfLanes(d, sums[i]));
    for (std::size_t k = whole; k < a.columns; ++k) {
      for (std::size_t i = 0; i < together; ++i) totals[i] += rows[i][k] * x[k];
    }
    for (std::size_t i = 0; i < together; ++i) out[std::min(first + i, a.rows - 1)] = totals[i];
  }
}

template <class T, std::size_t... Index>
constexpr ProductTiles<T> tiles_of(std::index_sequence<Index...>) {
  return {.lanes = lanes<T>,
          .width = tile_vectors * lanes<T>,
          .tile = {{tile<T, 2, Index + 1>...}, {tile<T, 4, Index + 1>...}, {tile<T, 6, Index + 1>...}},
          .pack = pack<T>,
          .dot_rows = dot_rows<T>};
}

template <class T>
constexpr ProductTiles<T> tiles = tiles_of<T>(std::make_index_sequence<tile_vectors>{});

}  // namespace

const ProductTiles<float>* float_tiles() { return &tiles<float>; }
const ProductTiles<double>* double_tiles() { return &tiles<double>; }

}  // namespace thalweg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg {

HWY_EXPORT(float_tiles);
HWY_EXPORT(double_tiles);

template <>
const ProductTiles<float>& product_tiles() {
  return *HWY_DYNAMIC_DISPATCH(float_tiles)();
}

template <>
const ProductTiles<double>& product_tiles() {
  return *HWY_DYNAMIC_DISPATCH(double_tiles)();
}

}  // namespace thalweg
#endif
