#pragma once
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>

#include <thalweg/base/matrix.hpp>

#include "pde/jet.hpp"

namespace thalweg::pde {

/// Jets of several quantities at a block of points: by channel, then by row, then by point. They start at 0.
class Jets {
 public:
  Jets() = default;
  Jets(std::size_t channels, std::size_t rows)
      : channels_(channels), rows_(rows), values_(hwy::AllocateAligned<double>(channels * stride())) {
    if (!values_) throw std::bad_alloc();
    clear();
  }

  std::size_t channels() const { return channels_; }
  std::size_t rows() const { return rows_; }
  /// From one channel to the next.
  std::size_t stride() const { return rows_ * block_points; }

  /// `count` rows from `first`, end to end.
  Span at(std::size_t channel, std::size_t first, std::size_t count = 1) {
    return {values_.get() + channel * stride() + first * block_points, count * block_points};
  }
  ConstSpan at(std::size_t channel, std::size_t first, std::size_t count = 1) const {
    return {values_.get() + channel * stride() + first * block_points, count * block_points};
  }
  /// The first `rows` rows of a channel.
  MatrixView<double> matrix(std::size_t channel, std::size_t rows) {
    return {at(channel, 0).data(), rows, block_points};
  }
  MatrixView<const double> matrix(std::size_t channel, std::size_t rows) const {
    return {at(channel, 0).data(), rows, block_points};
  }
  void clear() { std::fill_n(values_.get(), channels_ * stride(), 0.0); }

 private:
  std::size_t channels_ = 0;
  std::size_t rows_ = 0;
  hwy::AlignedFreeUniquePtr<double[]> values_;
};

/// out <- sign * the sum of the terms, for as many rows as `out` holds, from `first_row` of both jets.
void sum_terms(Span out, const JetSum& terms, const Jets& left, const Jets& right, std::size_t first_row = 0,
               double sign = 1);

/// out <- 1 - x², for whole rows.
void one_minus_square(Span out, ConstSpan x);

/// Row i * units + j of `out` <- the sum over channels of inputs[i] * slopes[j]: the derivative at each point
/// by the weight from input i to unit j.
void weight_slopes(MatrixView<double> out, const Jets& inputs, const Jets& slopes, std::size_t units);

}  // namespace thalweg::pde
