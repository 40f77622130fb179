#pragma once
#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// A box for the parameters. Either side is empty, or has one entry for each parameter, which may be
/// infinite.
struct Bounds {
  Vector lower;
  Vector upper;

  bool empty() const { return lower.empty() && upper.empty(); }
  double low(std::size_t i) const { return lower.empty() ? -infinity : lower[i]; }
  double high(std::size_t i) const { return upper.empty() ? infinity : upper[i]; }
  double clamp(std::size_t i, double value) const { return std::clamp(value, low(i), high(i)); }

  /// Whether parameter i is on a bound that its slope presses it against.
  bool holds(std::size_t i, double value, double slope) const {
    return (value <= low(i) && slope > 0) || (value >= high(i) && slope < 0) || low(i) == high(i);
  }

  /// Moves a point to the nearest one in the box.
  void project(Span point) const;

  /// Throws an Error unless the box has `size` parameters and each has room.
  void validate(std::size_t size, const std::vector<std::string>& names) const;
};

}  // namespace thalweg
