#include "echo/rhythm.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::echo {
namespace {

// In blocks.
constexpr long longest_lag = 640;
constexpr long least_overlap = 250;

/// 48 kHz over 44.1, 32, 24, 22.05, 16 and 8, and 22.05 and 44.1 over 16 and 32.
constexpr std::array ratios{48 / 44.1, 1.5, 2.0, 48 / 22.05, 3.0, 6.0, 44.1 / 32, 44.1 / 16};

/// How far the level rises across each block of the sound played `stretch` times as long.
Vector rises(std::span<const float> energies, double stretch) {
  constexpr std::size_t width = 4;
  double floor = 1e-30;
  for (const float energy : energies) floor += 0.01 * energy / static_cast<double>(energies.size());
  const auto level = [&](std::size_t block) {
    double sum = 0;
    for (std::size_t i = 0; i < 4 * width; ++i) {
      const double at = (static_cast<double>(block) + static_cast<double>(i) / 4) / stretch;
      sum += energies[std::min(static_cast<std::size_t>(at), energies.size() - 1)] + floor;
    }
    return std::log(sum);
  };
  Vector result(static_cast<std::size_t>(static_cast<double>(energies.size()) * std::min(stretch, 1.0)));
  for (std::size_t i = width; i < result.size(); ++i) result[i] = level(i) - level(i - width);
  return result;
}

/// The correlation at a lag, in standard errors.
double significance(ConstSpan far, ConstSpan mic, long lag) {
  const long far_start = std::max(-lag, 0L), mic_start = std::max(lag, 0L);
  const long overlap = std::min(std::ssize(far) - far_start, std::ssize(mic) - mic_start);
  if (overlap < least_overlap) return 0;
  far = far.subspan(far_start, overlap);
  mic = mic.subspan(mic_start, overlap);
  const double correlation = dot(far, mic) / std::sqrt(dot(far, far) * dot(mic, mic) + 1e-30);
  // Levels change slowly: only about one block in eight is news. Long sounds must still match closely.
  const double independent = std::min(static_cast<double>(overlap) / 8, 200.0);
  return std::atanh(std::min(correlation, 0.99)) * std::sqrt(independent);
}

}  // namespace

std::optional<RhythmMatch> match_rhythm(std::span<const float> far, std::span<const float> mic) {
  const Vector heard = rises(mic, 1);
  std::optional<RhythmMatch> best;
  double to_beat = 6;
  const auto consider = [&](double stretch) {
    const Vector played = rises(far, stretch);
    for (long lag = -longest_lag; lag <= longest_lag; ++lag) {
      const double score = significance(played, heard, lag);
      if (score <= to_beat) continue;
      to_beat = score;
      best = RhythmMatch{stretch, lag};
    }
  };
  consider(1);
  for (const double ratio : ratios) {
    consider(ratio);
    consider(1 / ratio);
  }
  return best;
}

}  // namespace thalweg::echo
