#pragma once
#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg::least_squares {

template <class Values>
auto slice(Values& values, Range range) {
  return std::span(values).subspan(range.begin, range.size());
}

/// Adds up `body(block)` over blocks of [0, size) that fit the first-level cache, so that several vector
/// operations cost one trip to memory. The bits of the sum do not depend on the number of threads.
inline double sum_over_blocks(std::size_t size, FunctionRef<double(Range)> body) {
  constexpr std::size_t block = 512, groups = 64;
  if (size <= 4 * block) return body({0, size});
  std::array<double, groups> sums{};
  const std::size_t parts = std::min(groups, part_count(4 * size));
  parallel_for(parts, [&](std::size_t part) {
    const Range own = part_of(groups, parts, part);
    for (std::size_t group = own.begin; group < own.end; ++group) {
      const Range range = part_of(size, groups, group, block);
      double sum = 0;
      for (std::size_t first = range.begin; first < range.end; first += block)
        sum += body({first, std::min(range.end, first + block)});
      sums[group] = sum;
    }
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

inline void for_each_block(std::size_t size, FunctionRef<void(Range)> body) {
  sum_over_blocks(size, [&](Range block) {
    body(block);
    return 0.0;
  });
}

}  // namespace thalweg::least_squares
