#pragma once
#include <optional>

#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/descent/run.hpp>
#include <thalweg/diagnosis/analysis.hpp>

namespace thalweg {

struct Result : Run {
  std::optional<Analysis> diagnosis;  ///< At the last point, where the run did not converge.
  bool on_kink = false;  ///< Nothing lower was found, but the gradient jumps there, so that proves little.
};

/// Minimises a loss from `start`, and checks the point that it reaches. A run that fails is a result,
/// with the reason in its message; only bad options throw.
Result minimize(const Objective& objective, ConstSpan start, const Options& options = {});

}  // namespace thalweg
