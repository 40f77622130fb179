#pragma once
#include <algorithm>
#include <numeric>
#include <span>

#include <thalweg/network/layers.hpp>

namespace thalweg {

/// Returns Σw² over the weights, but not the biases, in a slice of the parameters that begins at `first`.
/// Adds `pull` times each to the same slice of the gradient, unless that is empty.
template <class T>
double penalise(const Shape& shape, std::size_t first, std::span<const T> slice, double pull = 0,
                std::span<T> gradient = {}) {
  const auto place = [&](std::size_t index) {
    return std::clamp(index, first, first + slice.size()) - first;
  };
  const auto factor = static_cast<T>(pull);
  double squares = 0;
  for (std::size_t layer = 0, offset = 0; layer < shape.layers(); ++layer) {
    const std::size_t units = shape.widths[layer + 1], weights = shape.widths[layer] * units;
    const std::size_t begin = place(offset), end = place(offset + weights);
    squares += std::transform_reduce(slice.data() + begin, slice.data() + end, slice.data() + begin, 0.0);
    if (!gradient.empty()) {
      for (std::size_t i = begin; i < end; ++i) gradient[i] += factor * slice[i];
    }
    offset += weights + units;
  }
  return squares;
}

}  // namespace thalweg
