#pragma once
#include <thalweg/pde/solve.hpp>

#include "pde/sampler.hpp"

namespace thalweg::pde {

/// What is known of a finished run, besides its result.
struct Evidence {
  const System& system;
  const Survey& survey;  ///< Of the best weights.
  double tolerance = 0;
  bool zero_solves = false;    ///< Zero meets every equation and condition.
  bool blew_up = false;        ///< The loss overflowed, or ended far above where it began.
  std::optional<double> rate;  ///< Of a method that takes one.
  bool misses_data = false;    ///< By much, and not as noise would.
  std::vector<std::string> redundant_parameters;
};

/// Whether the solution is far from the measurements of some unknown, and not as noise would be.
bool misses_data(const System& system, const Survey& survey, const Solution& solution);

bool is_solved(const Evidence& evidence);

/// Sets the outcome and the message.
void give_verdict(SolveResult& result, const Evidence& evidence);

}  // namespace thalweg::pde
