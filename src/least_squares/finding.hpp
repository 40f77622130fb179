#pragma once
#include <cstddef>
#include <optional>
#include <string>

#include "least_squares/spectrum.hpp"
#include "least_squares/system.hpp"

namespace thalweg::least_squares {

/// What an attempt learnt about its point, and about the matrix.
struct Finding {
  enum class Kind {
    unfinished,    ///< The steps ran out, or a rule ended them.
    not_shortest,  ///< A minimum, but the shortest of many was not reached.
    judged,        ///< As close as rounding allows, which `error` estimates.
  };

  Kind kind = Kind::unfinished;
  double error = infinity;
  Spectrum spectrum;  ///< Of A, in the user's units.
  std::optional<std::size_t> rank;
  std::string advice;      ///< For a run that is unfinished.
  bool shortest = true;    ///< False where a gradient method ended at another of many solutions.
  bool probed = true;      ///< False if only the directions that b excites were seen.
  bool deficient = false;  ///< A null direction was met, even if `rank` is not known.

  bool converged() const { return kind == Kind::judged && error <= error_limit; }
};

}  // namespace thalweg::least_squares
