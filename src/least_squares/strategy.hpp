#pragma once
#include <thalweg/base/stopwatch.hpp>

#include "least_squares/finding.hpp"

namespace thalweg::least_squares {

struct Attempt {
  Run run;  ///< As `Descent` left it, with the method and the true loss.
  Finding finding;
  double residual_norm = not_a_number;
};

/// Runs `auto`, `cg` or `lsmr`, as the options say.
Attempt solve_system(System& system, const SolveOptions& options, std::size_t budget, Stopwatch clock);

}  // namespace thalweg::least_squares
