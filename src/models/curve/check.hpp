#pragma once
#include <cstddef>
#include <vector>

#include <thalweg/descent/bounds.hpp>

#include "models/curve/row_residuals.hpp"
#include "models/curve/starts.hpp"

namespace thalweg::curve {

enum class Ground {
  minimum,
  slope,       ///< A Gauss-Newton step promises a real fall.
  saddle,      ///< Level, but a lower point lies near.
  crease,      ///< Each parameter alone is caught on a kink, but together they can go down along it.
  blurred,     ///< The loss falls along a direction that differences can hardly resolve.
  indistinct,  ///< Rounding hides what lies along a direction of little effect.
  chance,      ///< The fit is exact only by a chance of rounding.
  degenerate,  ///< Level only because parameters that matter elsewhere have no effect of their own here.
};

/// What a point of a fit turned out to be.
struct Finding {
  Ground ground = Ground::slope;
  bool exact = false;   ///< The residuals are rounding error.
  double promised = 0;  ///< The share of the loss that a Gauss-Newton step promises to remove.
  Indices at_bound;
  Indices cornered;  ///< Held as by a bound: the loss rises abruptly on both sides, as at a kink.
  Indices undetermined;
  Indices idle;   ///< Those of the undetermined that have no effect at all.
  Indices basic;  ///< Free parameters with independent columns that span all the free ones; linear first.
  Matrix axes;    ///< Row k moves the basic parameters so that J·row are orthonormal: L⁻¹.
  Vector step;    ///< The Gauss-Newton step.
  Vector lower_point;                   ///< Where the check itself met one.
  std::size_t directions_searched = 0;  ///< For a way down, if there were too many to search them all.
};

/// Looks at the columns of J at unit length, so neither units nor a faint tail can hide a slope.
Finding check_fit(RowResiduals& problem, ConstSpan x, const Bounds& bounds, Starts& starts);

}  // namespace thalweg::curve
