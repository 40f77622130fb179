#pragma once
#include <algorithm>
#include <utility>
#include <vector>

#include <thalweg/least_squares/solve.hpp>

namespace thalweg {

inline void add_row(SparseMatrix& a, const std::vector<std::pair<std::size_t, double>>& entries) {
  for (const auto& [column, value] : entries) {
    a.indices.push_back(static_cast<std::int32_t>(column));
    a.values.push_back(value);
  }
  a.starts.push_back(static_cast<std::int64_t>(a.values.size()));
  ++a.rows;
}

inline LinearFunctions functions_of(const SparseMatrix& a) {
  const auto apply = [&a](bool transposed) {
    return [&a, transposed](ConstSpan in, Span out) {
      std::fill(out.begin(), out.end(), 0.0);
      for (std::size_t i = 0; i < a.rows; ++i) {
        for (auto k = a.starts[i]; k < a.starts[i + 1]; ++k) {
          const std::size_t j = a.indices[k];
          out[transposed ? j : i] += a.values[k] * in[transposed ? i : j];
        }
      }
    };
  };
  return {a.rows, a.columns, apply(false), apply(true)};
}

inline Vector times(const SparseMatrix& a, ConstSpan x) {
  Vector b(a.rows);
  functions_of(a).multiply(x, b);
  return b;
}

}  // namespace thalweg
