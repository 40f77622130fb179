#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include <thalweg/base/outcome.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg {

/// What every job reports of its descent.
struct Run {
  Outcome outcome = Outcome::stalled;
  std::string message;  ///< The verdict in plain words: what happened, why, and what to do.
  StoppedBy stopped_by = StoppedBy::automatic;
  std::string method;
  Vector parameters;
  std::size_t steps = 0;
  std::size_t evaluations = 0;
  double start_loss = not_a_number;
  double loss = not_a_number;
  double seconds = 0;  ///< The descent with its preparation and check.

  // With `Options::record_path`, from step 0:
  std::vector<Vector> path;
  Vector losses;
  Vector validation_losses;  ///< Empty unless rows were held out.
};

}  // namespace thalweg
