#pragma once
#include <cmath>
#include <cstddef>
#include <optional>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// What came of asking for a step.
enum class Move {
  moved,
  settled,          ///< No move: the method can do no better, or sees no need to. It claims nothing.
  overflowed,       ///< No move: the next point, its loss or its gradient is not finite.
  validation_rose,  ///< No move: the loss on held-out rows has started to rise.
};

/// A method at work on one problem. It is built at the start, with the loss there already evaluated, and
/// `Descent` drives it. All that it reports is in the user's units.
class Stepper {
 public:
  virtual ~Stepper() = default;

  /// Allocates nothing.
  virtual Move step() = 0;

  /// Asked for only by a callback, a recorded path and the end of the run, so it may be worked out on demand.
  virtual ConstSpan point() const = 0;
  virtual double loss() const = 0;
  /// Empty where the method has none at hand.
  virtual ConstSpan gradient() const { return {}; }
  /// Euclidean, without what presses on a bound. Asked for only under a gradient tolerance.
  virtual double gradient_norm() const = 0;
  /// Passes over the problem so far.
  virtual std::size_t evaluations() const = 0;

  /// Whether a run can start here.
  virtual bool finite() const { return std::isfinite(loss()); }
  virtual std::optional<double> validation_loss() const { return {}; }
  /// From 0 to 1, where the method knows its own end.
  virtual std::optional<double> share_done() const { return {}; }
};

}  // namespace thalweg
