#pragma once
#include <vector>

#include "descent/sample.hpp"

namespace thalweg {

/// What the check of a point found.
struct Finding {
  enum class Kind {
    minimum,  ///< `best` is a local minimum.
    lower,    ///< `best` is lower, and a descent should go on from it.
    endless,  ///< The loss falls without end.
    tail,     ///< The loss levels off toward a value that it never reaches.
    plateau,  ///< The loss is flat as far as was looked.
    edge,     ///< The way down leads to where the loss is not finite.
    kink,     ///< Nothing lower was found, but the gradient jumps here, so that proves little.
    rough,    ///< The loss moves in jumps, which may hide the way down.
    unclear,
  };

  /// What products alone have shown of the gentlest direction.
  enum class Gentlest { curved, flat, negative, unknown };

  Kind kind = Kind::unclear;
  Sample best;
  /// Of a minimum, those that it leaves open; otherwise those that the way down changes most.
  std::vector<std::size_t> parameters;
  Vector bend;               ///< Of a minimum, a way in which its floor sets off and then bends out of sight.
  double error = infinity;   ///< How far a parameter may be from the minimum, relative to its size.
  bool to_edge = false;      ///< The way down ran up to where the loss is not finite.
  bool saddle = false;       ///< The way down was found by negative curvature alone.
  double curvature = 0;      ///< Along the way down.
  std::size_t products = 0;  ///< Spent in place of the whole Hessian; 0 if that was measured.
  bool solved = true;        ///< Those products were enough to solve for the remaining error.
  Gentlest gentlest = Gentlest::curved;
};

}  // namespace thalweg
