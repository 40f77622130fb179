#pragma once
#include "models/glm/hessian.hpp"

namespace thalweg::glm {

/// Rows that are fitted very well have almost no curvature, so a Newton step can run far along the columns
/// that only they have. Once that has happened, this adds curvature in proportion to the gradient. It
/// limits the length of a step, and fades away at a minimum.
class Damping {
 public:
  bool on() const { return reach_ < infinity; }
  /// Turns it on, or up, for the next Hessian.
  void note_overshoot() { overshot_ = true; }
  void turn_off() { reach_ = infinity, overshot_ = false; }

  /// Each call without an overshoot since the last one damps less.
  void apply(Hessian& hessian, Likelihood& rows, ConstSpan slope);

 private:
  double reach_ = infinity;  ///< The longest step, by how far it moves typical entries' scores.
  bool overshot_ = false;
  Vector entry_sizes_;
};

}  // namespace thalweg::glm
