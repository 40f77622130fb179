#pragma once
#include <cmath>
#include <cstddef>

namespace thalweg::echo {

/// Full scale is 1. A mean square under this, 100 dB down, is silence.
inline constexpr float silent_power = 1e-10F;
/// Added to a power that is divided by, or that would otherwise decay into the slow subnormal numbers.
inline constexpr float tiny_power = 1e-15F;
/// A larger sample is a fault in the data.
inline constexpr float largest_sample = 1e5F;

inline bool is_clipped(float sample) { return std::abs(std::abs(sample) - 0.99F) <= 0.0101F; }

/// How sound is cut into blocks. A block lasts 8 ms or a little less at any sample rate, so the rates of
/// learning and forgetting in this folder are given per block.
struct Layout {
  /// The length of a block is a multiple of this.
  static constexpr std::size_t grain = 32;

  double sample_rate = 0;
  std::size_t block = 0;
  std::size_t tail = 0;  ///< Samples of echo path.

  Layout(double rate, double tail_ms) : sample_rate(rate), tail(samples(tail_ms)) {
    std::size_t grains = static_cast<std::size_t>(rate / 125) / grain;
    if (grains == 7 || grains == 11) --grains;  // Fft is slower at these factors.
    block = grains * grain;
  }

  std::size_t partitions() const { return (tail + block - 1) / block; }
  std::size_t samples(double milliseconds) const {
    return static_cast<std::size_t>(std::lround(milliseconds * sample_rate / 1000));
  }
  std::size_t blocks(double milliseconds) const { return samples(milliseconds) / block; }
  double milliseconds(double samples) const { return 1000 * samples / sample_rate; }
  /// The bin of a two-block transform that holds a frequency.
  std::size_t bin(double hertz) const {
    return static_cast<std::size_t>(2 * hertz * static_cast<double>(block) / sample_rate);
  }
};

/// Moves a running mean towards a new value.
template <class T>
void follow(T& mean, T value, T rate) {
  mean += rate * (value - mean);
}

}  // namespace thalweg::echo
