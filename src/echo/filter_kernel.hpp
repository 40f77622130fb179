#pragma once
#include <cstddef>

#include "echo/fft.hpp"

// The hot loops of the echo filter. Spectra are laid out as `Fft` says, in `Floats`.
namespace thalweg::echo {

/// An echo path cut into partitions of one block each, with the far-end sound that each one meets.
struct Partitions {
  std::size_t count = 0;
  std::size_t bins = 0;
  std::size_t stride = 0;
  const float* const* far = nullptr;  ///< X: a spectrum for each partition.
  float* weights = nullptr;           ///< W: a spectrum for each partition.
  float* variances = nullptr;         ///< P: `stride` values for each partition.
};

/// echo <- Σ X W and uncertainty <- Σ P |X|², over the partitions.
void predict_echo(const Partitions& path, float* echo, float* uncertainty);

/// A block's edges spill a bin's error into so many bins on either side.
inline constexpr std::size_t spill_reach = 6;

struct Correction {
  const float* error = nullptr;           ///< E: a spectrum.
  const float* expected_power = nullptr;  ///< Of the error, with `spill_reach` zeros around `stride` values.
  float step = 0;
  float confidence = 0;
  float wander = 0;              ///< The share of |W|² by which the path may change in a block.
  const float* prior = nullptr;  ///< A variance for each partition,
  float prior_share = 0;         ///< and the share of it that is added to P.
  float* scratch = nullptr;      ///< 5 * stride + 3 * line_floats values.
};

/// With S the largest expected power nearby, halved for each bin of distance:
///   W <- W + taper(step P X* E / S)
///   P <- P (1 - wander - confidence P |X|² / S) + wander |W|² + prior_share prior
/// In time, the taper is 1 + 2 taper_depth sin(2π t / size), which favours the half that holds real taps.
void correct_path(const Partitions& path, const Correction& correction);
/// From 1/2 on the taper has a negative lobe, and the filter slowly diverges on a tone.
inline constexpr float taper_depth = 0.4F;

/// out[i] <- Σ taps[j] samples[i + j]. The length of `out` is a multiple of 4 * line_floats.
void slide(ConstSamples taps, const float* samples, Samples out);

/// Σ a[i] b[i]. The length is a multiple of line_floats.
float inner(ConstSamples a, ConstSamples b);
inline float energy(ConstSamples samples) { return inner(samples, samples); }

}  // namespace thalweg::echo
