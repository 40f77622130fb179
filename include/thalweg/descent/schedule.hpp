#pragma once
#include <cstddef>
#include <string_view>

namespace thalweg {

/// How the rate changes over a run of known length.
enum class Schedule {
  constant,
  step,    ///< Divided by 10 after half of the run, and again after three quarters.
  cosine,  ///< Half a cosine wave from the full rate down to zero.
  warmup,  ///< A straight rise over the first tenth of the run, then the cosine.
};

/// Throws an Error that lists the names, if this is none of them.
Schedule schedule_named(std::string_view name);

/// What the rate is multiplied by in step `step` (from 0) of `steps`.
double rate_factor(Schedule schedule, std::size_t step, std::size_t steps);

}  // namespace thalweg
