#include <thalweg/kernels/matrix_product.hpp>

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstring>
#include <new>

#include <thalweg/base/parallel.hpp>

#include "kernels/product_tiles.hpp"

// A block of b is packed to stay in the second-level cache, and each strip of six rows of a sweeps across it
// from the first-level cache (after Goto and van de Geijn, 2008). Small operands are read in place.
namespace thalweg {
namespace {

constexpr std::size_t block_depth = 256;
constexpr std::size_t block_rows = 8 * tile_rows;
template <class T>
constexpr std::size_t block_columns = 1024 / sizeof(T);
constexpr std::size_t first_level_bytes = 32 << 10;
constexpr std::ptrdiff_t whole_matrix = PTRDIFF_MAX / 2;

/// Only entries with column <= row + diagonal are written.
template <class T>
struct Product {
  MatrixView<T> out;
  MatrixView<const T> a;
  MatrixView<const T> b;
  Write write = Write::overwrite;
  std::ptrdiff_t diagonal = whole_matrix;

  Product rows(std::size_t first, std::size_t count) const {
    count = std::min(count, out.rows - first);
    return {out.middle_rows(first, count), a.middle_rows(first, count), b, write,
            diagonal + static_cast<std::ptrdiff_t>(first)};
  }
  Product columns(std::size_t first, std::size_t count) const {
    count = std::min(count, out.columns - first);
    return {out.middle_columns(first, count), a, b.middle_columns(first, count), write,
            diagonal - static_cast<std::ptrdiff_t>(first)};
  }
  Product terms(std::size_t first, std::size_t count) const {
    count = std::min(count, a.columns - first);
    return {out, a.middle_columns(first, count), b.middle_rows(first, count),
            first > 0 && write == Write::overwrite ? Write::add : write, diagonal};
  }
  /// How many entries of this row are written.
  std::size_t reach(std::size_t row) const {
    return std::clamp<std::ptrdiff_t>(diagonal + static_cast<std::ptrdiff_t>(row) + 1, 0,
                                      static_cast<std::ptrdiff_t>(out.columns));
  }
};

template <class T>
struct Scratch {
  T b[block_depth * block_columns<T>];
  T a[block_depth * block_rows];
};

template <class T>
Scratch<T>& scratch() {
  thread_local const auto memory = hwy::AllocateAligned<Scratch<T>>(1);
  if (!memory) throw std::bad_alloc();
  return memory[0];
}

template <class T>
void write_entry(T& entry, T value, Write write) {
  entry = write == Write::overwrite ? value : write == Write::add ? entry + value : entry - value;
}

// One strip of rows times the packed panels of b, which begin at column `first_packed`.
template <class T>
void sweep(const ProductTiles<T>& tiles, const Product<T>& strip, const T* panels, std::size_t first_packed) {
  const auto& [out, a, b, write, diagonal] = strip;
  const std::size_t end = strip.reach(out.rows - 1);
  const std::size_t direct_end = out.column_stride == 1 ? strip.reach(0) : 0;
  for (std::size_t first = 0; first < end; first += tiles.width) {
    std::size_t vectors = 1;
    while (vectors * tiles.lanes < std::min(tiles.width, end - first)) ++vectors;
    const auto tile = tiles.tile[(out.rows - 1) / 2][vectors - 1];
    const bool packed = first >= first_packed;
    const T* panel = packed ? panels + (first - first_packed) * b.rows : &b(0, first);
    const std::size_t stride = packed ? tiles.width : b.row_stride;
    if (first + vectors * tiles.lanes <= direct_end) {
      tile(&out(0, first), out.row_stride, a, panel, stride, write);
      continue;
    }
    alignas(64) T edge[tile_rows * most_tile_bytes / sizeof(T)];
    tile(edge, tiles.width, a, panel, stride, Write::overwrite);
    for (std::size_t i = 0; i < out.rows; ++i) {
      const std::size_t last = std::min(first + tiles.width, strip.reach(i));
      for (std::size_t j = first; j < last; ++j)
        write_entry(out(i, j), edge[i * tiles.width + j - first], write);
    }
  }
}

// Copies the whole strips of a column-major `a`, each to be read from start to end.
template <class T>
void pack_strips(T* strips, MatrixView<const T> a) {
  for (std::size_t k = 0; k < a.columns; ++k) {
    const T* column = &a(0, k);
    // The processor does not foresee short runs that lie far apart.
    const std::size_t ahead = std::min(k + 12, a.columns - 1);
    for (std::size_t i = 0; i < a.rows; i += 64 / sizeof(T)) hwy::Prefetch(&a(i, ahead));
    hwy::Prefetch(&a(a.rows - 1, ahead));
    for (std::size_t i = 0; i + tile_rows <= a.rows; i += tile_rows) {
      std::memcpy(strips + i * a.columns + k * tile_rows, column + i, tile_rows * sizeof(T));
    }
  }
}

template <class T>
void multiply_block(const ProductTiles<T>& tiles, const Product<T>& block, Scratch<T>& memory) {
  const auto& [out, a, b, write, diagonal] = block;
  const bool b_in_place = b.column_stride == 1 && (out.rows <= 2 * tile_rows ||
                                                   b.rows * b.row_stride * sizeof(T) <= first_level_bytes);
  const std::size_t first_packed = !b_in_place                    ? 0
                                   : b.columns % tiles.lanes == 0 ? b.columns
                                                                  : b.columns / tiles.width * tiles.width;
  if (first_packed < b.columns)
    tiles.pack(memory.b, b.middle_columns(first_packed, b.columns - first_packed));
  const bool pack_a = a.row_stride == 1 && out.columns > 2 * tiles.width &&
                      a.columns * a.column_stride * sizeof(T) > first_level_bytes;

  for (std::size_t first = diagonal < 0 ? -diagonal : 0; first < out.rows; first += block_rows) {
    const Product<T> band = block.rows(first, block_rows);
    if (pack_a) pack_strips(memory.a, band.a);
    for (std::size_t i = 0; i < band.out.rows; i += tile_rows) {
      Product<T> strip = band.rows(i, tile_rows);
      if (pack_a && strip.a.rows == tile_rows)
        strip.a = {memory.a + i * a.columns, tile_rows, a.columns, 1, tile_rows};
      sweep(tiles, strip, memory.b, first_packed);
    }
  }
}

// A single column would fill one lane of each vector of a tile.
template <class T>
void multiply_by_column(const ProductTiles<T>& tiles, const Product<T>& whole, Scratch<T>& memory) {
  for (std::size_t k = 0; k < whole.a.columns; k += std::size(memory.b)) {
    const Product<T> block = whole.terms(k, std::size(memory.b));
    for (std::size_t i = 0; i < block.b.rows; ++i) memory.b[i] = block.b(i, 0);
    for (std::size_t first = 0; first < block.out.rows; first += std::size(memory.a)) {
      const Product<T> band = block.rows(first, std::size(memory.a));
      tiles.dot_rows(memory.a, band.a, memory.b);
      for (std::size_t i = 0; i < band.out.rows; ++i) write_entry(band.out(i, 0), memory.a[i], band.write);
    }
  }
}

template <class T>
void multiply(const Product<T>& whole) {
  const auto& [out, a, b, write, diagonal] = whole;
  assert(out.rows == a.rows && out.columns == b.columns && a.columns == b.rows);
  if (out.rows == 0 || out.columns == 0) return;
  if (a.columns == 0 && write == Write::overwrite) {
    for (std::size_t i = 0; i < out.rows; ++i) {
      for (std::size_t j = 0; j < whole.reach(i); ++j) out(i, j) = 0;
    }
  }
  if (a.columns == 0) return;
  const ProductTiles<T>& tiles = product_tiles<T>();
  Scratch<T>& memory = scratch<T>();
  if (out.columns == 1 && a.column_stride == 1) return multiply_by_column(tiles, whole, memory);

  const std::size_t blocks = (a.columns + block_depth - 1) / block_depth;
  const std::size_t depth = (a.columns + blocks - 1) / blocks;
  for (std::size_t k = 0; k < a.columns; k += depth) {
    for (std::size_t j = 0; j < out.columns; j += block_columns<T>) {
      multiply_block(tiles, whole.terms(k, depth).columns(j, block_columns<T>), memory);
    }
  }
}

// Vectors run along rows, so some products are faster as outᵀ <- bᵀ aᵀ.
template <class T>
Product<T> oriented(MatrixView<T> out, MatrixView<const T> a, MatrixView<const T> b, Write write) {
  const bool flip = out.columns == 1 ? a.column_stride != 1
                    : out.rows == 1  ? b.column_stride != 1
                                     : out.column_stride != 1 && out.row_stride == 1;
  if (flip) return {out.transposed(), b.transposed(), a.transposed(), write};
  return {out, a, b, write};
}

// Multiply-adds in a product run several times as fast as the streaming ones that `part_count` assumes.
std::size_t parts_for(std::size_t multiply_adds) { return part_count(multiply_adds / 4); }

template <class T>
void multiply_in_parts(const Product<T>& whole) {
  const std::size_t parts = parts_for(whole.out.rows * whole.out.columns * whole.a.columns);
  const bool by_rows = whole.out.rows >= whole.out.columns;
  parallel_for(parts, [&](std::size_t part) {
    const Range range = by_rows ? part_of(whole.out.rows, parts, part, tile_rows)
                                : part_of(whole.out.columns, parts, part, 64 / sizeof(T));
    multiply(by_rows ? whole.rows(range.begin, range.size()) : whole.columns(range.begin, range.size()));
  });
}

}  // namespace

void product(MatrixView<double> out, MatrixView<const double> a, MatrixView<const double> b, Write write) {
  multiply(oriented(out, a, b, write));
}

void product(MatrixView<float> out, MatrixView<const float> a, MatrixView<const float> b, Write write) {
  multiply(oriented(out, a, b, write));
}

void gram(MatrixView<double> out, MatrixView<const double> a, Write write) {
  multiply<double>({out, a.transposed(), a, write, 0});
}

void gram(MatrixView<float> out, MatrixView<const float> a, Write write) {
  multiply<float>({out, a.transposed(), a, write, 0});
}

void parallel_product(MatrixView<double> out, MatrixView<const double> a, MatrixView<const double> b,
                      Write write) {
  multiply_in_parts(oriented(out, a, b, write));
}

void parallel_product(MatrixView<float> out, MatrixView<const float> a, MatrixView<const float> b,
                      Write write) {
  multiply_in_parts(oriented(out, a, b, write));
}

void parallel_gram(MatrixView<double> out, MatrixView<const double> a, Write write) {
  const Product<double> whole{out, a.transposed(), a, write, 0};
  const std::size_t parts = parts_for(a.rows * a.columns * a.columns / 2);
  // Bands of rows with equal shares of the triangle.
  const auto edge = [&](std::size_t part) {
    const double share = static_cast<double>(part) / static_cast<double>(parts);
    return static_cast<std::size_t>(static_cast<double>(out.rows) * std::sqrt(share));
  };
  parallel_for(parts, [&](std::size_t part) {
    multiply(whole.rows(edge(part), edge(part + 1) - edge(part)).columns(0, edge(part + 1)));
  });
}

}  // namespace thalweg
