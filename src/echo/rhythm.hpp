#pragma once
#include <optional>
#include <span>

namespace thalweg::echo {

/// The far end's block i is heard in the microphone's block stretch * i + lag.
struct RhythmMatch {
  double stretch = 1;
  long lag = 0;
};

/// Lines up the rises and falls of two sounds' levels, given the energy of each block. That is coarse, but
/// works where waveforms cannot be compared: it tries lags of several seconds either way, and the ratios of
/// the usual sample rates. Empty unless the match is well beyond chance.
std::optional<RhythmMatch> match_rhythm(std::span<const float> far, std::span<const float> mic);

}  // namespace thalweg::echo
