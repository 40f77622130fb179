#pragma once
#include <cstddef>
#include <span>
#include <vector>

#include <thalweg/base/random.hpp>

#include "pde/statements.hpp"

namespace thalweg::pde {

/// A point of the unit cube. Its place in the domain is `crowded(s)` along each axis.
struct Draw {
  Point s{};
  double volume = 0;  ///< The share of the domain that it stands for.
  double need = 0;    ///< How much points are wanted here; about 1 on average.
};

/// Takes [0, 1] to itself and crowds points towards its ends, where a thin layer could otherwise hide a
/// jump away from a condition.
inline double crowded(double s) { return s * s * (3 - 2 * s); }

/// Where to put points: a density that is even within each cell of a tree of halvings. As it is known, means
/// over the domain can be had from the points without bias.
class Density {
 public:
  /// Even at first. With no dimensions there is one point.
  explicit Density(std::size_t dimensions);

  std::size_t dimensions() const { return dimensions_; }
  /// Points that cover each cell evenly, and are new each time.
  std::vector<Draw> draw(std::size_t count, Random& random) const;
  /// Follows the need at these points, with finer cells where there are more of them.
  void adapt(std::vector<Draw> draws);

 private:
  struct Cell {
    Point low{};
    Point width{1, 1, 1, 1};
    double mass = 1;
  };

  void split(Cell cell, std::span<Draw> draws, std::size_t depth);

  std::size_t dimensions_;
  Point stride_{};
  std::vector<Cell> cells_;
};

}  // namespace thalweg::pde
