#pragma once
#include <thalweg/base/stopwatch.hpp>
#include <thalweg/descent/run.hpp>

#include "models/curve/check.hpp"

namespace thalweg::curve {

struct Search {
  Run run;          ///< As `Descent` left it, at the best point.
  Finding finding;  ///< At that point, unless the start was invalid.
  std::size_t other_starts = 0;
  bool moved_start = false;  ///< The best point came from one of those.
};

/// Runs Levenberg-Marquardt and checks where it ends. It moves off a saddle and along a kink, and with the
/// method `auto` it tries other starts before it gives up, or settles for a fit that explains little. A
/// `head_start`, if given, replaces the start where its loss is lower.
Search search(RowResiduals& problem, Starts& starts, ConstSpan head_start, const Options& options,
              Stopwatch clock);

}  // namespace thalweg::curve
