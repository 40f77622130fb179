#pragma once
#include <cmath>
#include <vector>

#include <thalweg/base/vector.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {

/// A point with its loss and gradient. Assigning one to another of its size allocates nothing.
struct Sample {
  Vector x;
  Vector gradient;             ///< Zero where a bound holds the parameter.
  double loss = not_a_number;  ///< 0 for an objective that has none.
  std::vector<char> held;      ///< Empty without bounds.

  std::size_t size() const { return x.size(); }
  bool is_held(std::size_t i) const { return !held.empty() && held[i] != 0; }
  bool finite() const { return std::isfinite(loss) && all_finite(gradient) && all_finite(x); }
};

}  // namespace thalweg
