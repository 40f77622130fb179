#pragma once
#include "models/glm/standard_design.hpp"

namespace thalweg::glm {

template <bool centred>
double sparse_value(const StandardDesign& design, const SparseView& x, std::int64_t at) {
  return centred ? x.values[at] - design.centre[x.indices[at]] : x.values[at];
}

/// For each row, adds `slope(row, score)` times the row to the sums. `pairs` holds a coefficient and a sum
/// for the intercept and then for each column, without the design's factors. T is one number or several.
///
/// Most of the time of a short row goes to mispredicting its end. Here that happens once, not twice.
template <class T, class Slope>
void sweep_sparse_rows(const StandardDesign& design, Range rows, T* pairs, const Slope& slope) {
  const SparseView x = *design.sparse();
  const auto sweep = [&](auto centred) {
    T total{};
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      const std::int64_t first = x.starts[i], end = x.starts[i + 1];
      T score = pairs[0];
      for (std::int64_t at = first; at < end; ++at)
        score += sparse_value<decltype(centred)::value>(design, x, at) *
                 pairs[2 * std::int64_t{x.indices[at]} + 2];
      const T amount = slope(i, score);
      total += amount;
      for (std::int64_t at = first; at < end; ++at)
        pairs[2 * std::int64_t{x.indices[at]} + 3] +=
            sparse_value<decltype(centred)::value>(design, x, at) * amount;
    }
    pairs[1] += total;
  };
  design.centred ? sweep(std::true_type()) : sweep(std::false_type());
}

}  // namespace thalweg::glm
