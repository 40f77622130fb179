#include "models/glm/block_kernel.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/glm/block_kernel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::glm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
using Pack = hn::Vec<Doubles>;
constexpr Doubles d;

HWY_INLINE Pack load(const double* from) { return hn::LoadU(d, from); }
HWY_INLINE Pack load(const float* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, Doubles>(), from));
}

HWY_INLINE void store(Pack values, double* to) { hn::StoreU(values, d, to); }
HWY_INLINE void store(Pack values, float* to) {
  const hn::Rebind<float, Doubles> floats;
  hn::StoreU(hn::DemoteTo(floats, values), floats, to);
}

// As a number, since what comes after the last block is not the array's.
HWY_INLINE std::uintptr_t address_of(const void* place) { return reinterpret_cast<std::uintptr_t>(place); }
HWY_INLINE void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

// A line is contiguous in memory: a row of a row-major block, or a column of a column-major one. Four
// lines go together; past the last line of the block, that line is repeated.
template <class T, bool lines_are_rows>
struct FourLines {
  static constexpr std::size_t count = 4;

  const T* line[count];
  double own_centre[count];
  const double* centre;
  std::size_t next_block_bytes;
  std::uintptr_t next_rows;

  FourLines(MatrixView<const T> lines, std::size_t first, const double* column_centres)
      : centre(column_centres),
        next_block_bytes(sizeof(T) * (lines_are_rows ? lines.rows * lines.row_stride : lines.columns)),
        next_rows(address_of(lines.data + first / 2 * lines.row_stride) + next_block_bytes) {
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t index = std::min(first + k, lines.rows - 1);
      line[k] = lines.data + index * lines.row_stride;
      own_centre[k] = lines_are_rows ? 0 : centre[index];
    }
  }

  HWY_INLINE Pack centred(std::size_t k, std::size_t at) const {
    return hn::Sub(load(line[k] + at), lines_are_rows ? load(centre + at) : hn::Set(d, own_centre[k]));
  }
  double centred_value(std::size_t k, std::size_t at) const {
    return line[k][at] - (lines_are_rows ? centre[at] : own_centre[k]);
  }
  // Each of the two sweeps over a block asks for half of the next one, so memory is never idle.
  HWY_INLINE void prefetch_half(std::size_t half, std::size_t at) const {
    if constexpr (lines_are_rows) {
      // Rows follow each other, and memory is fastest when it is asked for in order.
      prefetch(next_rows + half * next_block_bytes / 2 + 2 * at * sizeof(T));
      if (hn::MaxLanes(d) * sizeof(T) > 32)
        prefetch(next_rows + half * next_block_bytes / 2 + 2 * at * sizeof(T) + 64);
    } else {
      for (std::size_t k = 2 * half; k < 2 * half + 2; ++k)
        prefetch(address_of(line[k] + at) + next_block_bytes);
    }
  }
};

// out[line] += line · v
template <bool lines_are_rows, class T>
void dot_lines(double* out, MatrixView<const T> lines, const double* centre, const double* v) {
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t first = 0; first < lines.rows; first += 4) {
    const FourLines<T, lines_are_rows> four(lines, first, centre);
    Pack sum[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    std::size_t at = 0;
    for (; at + lanes <= lines.columns; at += lanes) {
      const Pack factor = load(v + at);
      for (std::size_t k = 0; k < 4; ++k) sum[k] = hn::MulAdd(four.centred(k, at), factor, sum[k]);
      four.prefetch_half(0, at);
    }
    double total[4];
    for (std::size_t k = 0; k < 4; ++k) total[k] = hn::GetLane(hn::SumOfLanes(d, sum[k]));
    for (; at < lines.columns; ++at) {
      for (std::size_t k = 0; k < 4; ++k) total[k] += four.centred_value(k, at) * v[at];
    }
    for (std::size_t k = 0; k < 4; ++k) {
      if (first + k < lines.rows) out[first + k] += total[k];
    }
  }
}

// out += Σ factors[line] · line
template <bool lines_are_rows, class T>
void add_lines(double* out, MatrixView<const T> lines, const double* centre, const double* factors) {
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t first = 0; first < lines.rows; first += 4) {
    const FourLines<T, lines_are_rows> four(lines, first, centre);
    double factor[4];
    for (std::size_t k = 0; k < 4; ++k) factor[k] = first + k < lines.rows ? factors[first + k] : 0;
    std::size_t at = 0;
    for (; at + lanes <= lines.columns; at += lanes) {
      Pack sum = load(out + at);
      for (std::size_t k = 0; k < 4; ++k) sum = hn::MulAdd(four.centred(k, at), hn::Set(d, factor[k]), sum);
      hn::StoreU(sum, d, out + at);
      four.prefetch_half(1, at);
    }
    for (; at < lines.columns; ++at) {
      double sum = 0;
      for (std::size_t k = 0; k < 4; ++k) sum += four.centred_value(k, at) * factor[k];
      out[at] += sum;
    }
  }
}

template <bool lines_are_rows, class T>
void add_squared_lines(double* out, MatrixView<const T> lines, const double* centre, const double* factors,
                       const double* weights) {
  for (std::size_t index = 0; index < lines.rows; ++index) {
    const T* from = lines.data + index * lines.row_stride;
    const auto of_column = [&](const double* values, std::size_t at) HWY_ATTR {
      return lines_are_rows ? load(values + at) : hn::Set(d, values[index]);
    };
    Pack sum = hn::Zero(d);
    std::size_t at = 0;
    for (; at + hn::Lanes(d) <= lines.columns; at += hn::Lanes(d)) {
      const Pack z = hn::Mul(hn::Sub(load(from + at), of_column(centre, at)), of_column(factors, at));
      if constexpr (lines_are_rows) {
        store(hn::MulAdd(hn::Mul(z, hn::Set(d, weights[index])), z, load(out + at)), out + at);
      } else {
        sum = hn::MulAdd(hn::Mul(z, load(weights + at)), z, sum);
      }
    }
    if (!lines_are_rows) out[index] += hn::GetLane(hn::SumOfLanes(d, sum));
    for (; at < lines.columns; ++at) {
      const std::size_t i = lines_are_rows ? index : at, j = lines_are_rows ? at : index;
      const double z = (from[at] - centre[j]) * factors[j];
      out[j] += z * weights[i] * z;
    }
  }
}

template <bool lines_are_rows, class Out, class T>
void rescale_lines(MatrixView<Out> out, MatrixView<const T> lines, const double* centre, const double* along,
                   const double* across) {
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t index = 0; index < lines.rows; ++index) {
    const T* from = lines.data + index * lines.row_stride;
    Out* to = out.data + index * out.row_stride;
    const double factor = across[index], own_centre = lines_are_rows ? 0 : centre[index];
    std::size_t at = 0;
    for (; at + lanes <= lines.columns; at += lanes) {
      const Pack centred =
          hn::Sub(load(from + at), lines_are_rows ? load(centre + at) : hn::Set(d, own_centre));
      store(hn::Mul(hn::Mul(centred, load(along + at)), hn::Set(d, factor)), to + at);
      // The processor does not foresee short lines that lie far apart.
      prefetch(address_of(from + at) + 3 * lines.row_stride * sizeof(T));
    }
    for (; at < lines.columns; ++at) {
      to[at] = static_cast<Out>((from[at] - (lines_are_rows ? centre[at] : own_centre)) * along[at] * factor);
    }
  }
}

template <class Body>
HWY_INLINE void with_view(const DenseBlock& block, const Body& body) {
  if (block.index() == 0) return body(*std::get_if<0>(&block));
  body(*std::get_if<1>(&block));
}

}  // namespace

void add_block_scores(double* scores, const DenseBlock& block, const double* centre,
                      const double* coefficients) {
  with_view(block, [&](auto x) HWY_ATTR {
    if (x.column_stride == 1) return dot_lines<true>(scores, x, centre, coefficients);
    add_lines<false>(scores, x.transposed(), centre, coefficients);
  });
}

void add_block_rows(double* sums, const DenseBlock& block, const double* centre, const double* slopes) {
  with_view(block, [&](auto x) HWY_ATTR {
    if (x.column_stride == 1) return add_lines<true>(sums, x, centre, slopes);
    dot_lines<false>(sums, x.transposed(), centre, slopes);
  });
}

void add_block_squares(double* sums, const DenseBlock& block, const double* centre, const double* factors,
                       const double* weights) {
  with_view(block, [&](auto x) HWY_ATTR {
    if (x.column_stride == 1) return add_squared_lines<true>(sums, x, centre, factors, weights);
    add_squared_lines<false>(sums, x.transposed(), centre, factors, weights);
  });
}

template <class Out>
void rescale_block(MatrixView<Out> out, const DenseBlock& block, const double* centre,
                   const double* column_factors, const double* row_factors) {
  with_view(block, [&](auto x) HWY_ATTR {
    if (x.column_stride == 1) return rescale_lines<true>(out, x, centre, column_factors, row_factors);
    rescale_lines<false>(out.transposed(), x.transposed(), centre, row_factors, column_factors);
  });
}

void rescale_to_doubles(MatrixView<double> out, const DenseBlock& block, const double* centre,
                        const double* column_factors, const double* row_factors) {
  rescale_block(out, block, centre, column_factors, row_factors);
}

void rescale_to_floats(MatrixView<float> out, const DenseBlock& block, const double* centre,
                       const double* column_factors, const double* row_factors) {
  rescale_block(out, block, centre, column_factors, row_factors);
}

}  // namespace thalweg::glm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::glm {

HWY_EXPORT(add_block_scores);
HWY_EXPORT(add_block_rows);
HWY_EXPORT(add_block_squares);
HWY_EXPORT(rescale_to_doubles);
HWY_EXPORT(rescale_to_floats);

void add_scores(double* scores, const DenseBlock& x, const double* centre, const double* coefficients) {
  HWY_DYNAMIC_DISPATCH(add_block_scores)(scores, x, centre, coefficients);
}

void add_rows(double* sums, const DenseBlock& x, const double* centre, const double* slopes) {
  HWY_DYNAMIC_DISPATCH(add_block_rows)(sums, x, centre, slopes);
}

void rescale(MatrixView<double> out, const DenseBlock& x, const double* centre, const double* column_factors,
             const double* row_factors) {
  HWY_DYNAMIC_DISPATCH(rescale_to_doubles)(out, x, centre, column_factors, row_factors);
}

void rescale(MatrixView<float> out, const DenseBlock& x, const double* centre, const double* column_factors,
             const double* row_factors) {
  HWY_DYNAMIC_DISPATCH(rescale_to_floats)(out, x, centre, column_factors, row_factors);
}

void add_squares(double* sums, const DenseBlock& x, const double* centre, const double* factors,
                 const double* weights) {
  HWY_DYNAMIC_DISPATCH(add_block_squares)(sums, x, centre, factors, weights);
}

}  // namespace thalweg::glm
#endif
