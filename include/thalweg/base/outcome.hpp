#pragma once
#include <string_view>

namespace thalweg {

/// The verdict on a finished run.
enum class Outcome {
  converged,      ///< Checked to be a local minimum.
  stopped,        ///< A rule that the user chose ended the run; no minimum is claimed.
  stalled,        ///< No more progress, or the default budget is spent, and the point fails the check.
  diverged,       ///< The steps grow: the rate is past its limit.
  unbounded,      ///< The loss falls without end.
  separable,      ///< A fit whose coefficients run to infinity.
  invalid_start,  ///< The loss or its gradient is not finite at the start.
};

/// The rule that ended a run. `automatic` is the method's own judgement, or the default budget.
enum class StoppedBy { automatic, steps, gradient, loss_change, validation, time, interrupt };

std::string_view name_of(Outcome outcome);
std::string_view name_of(StoppedBy rule);

/// Whether the run did what was asked of it.
constexpr bool succeeded(Outcome outcome) {
  return outcome == Outcome::converged || outcome == Outcome::stopped;
}

}  // namespace thalweg
