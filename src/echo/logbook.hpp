#pragma once
#include <vector>

#include <thalweg/echo/report.hpp>

#include "echo/layout.hpp"

namespace thalweg::echo {

/// The energies of one block.
struct BlockEnergies {
  float far = 0;
  float mic = 0;
  float out = 0;
  float filter_in = 0;  ///< The microphone and the filter's error, both without the rumble.
  float filter_out = 0;
  std::size_t clipped = 0;  ///< Samples of the microphone.
};

/// What a report needs to know of the past, in a fixed amount of memory.
class Logbook {
 public:
  explicit Logbook(const Layout& layout);

  /// `playing` is whether the far end, or its echo, may be sounding.
  void record(const BlockEnergies& block, bool playing);

  /// Sums over the blocks that were playing.
  struct Totals {
    std::size_t blocks = 0;
    std::size_t well_cancelled = 0;  ///< Blocks in which the filter removed 10 dB.
    std::size_t clipped = 0;
    double mic = 0;
    double out = 0;
    double filter_in = 0;
    double filter_out = 0;
  };

  const Totals& totals() const { return totals_; }
  EchoLevels levels() const;
  /// The energy of each block in the first half minute that has far-end sound.
  const std::vector<float>& opening_far() const { return opening_far_; }
  const std::vector<float>& opening_mic() const { return opening_mic_; }

 private:
  struct Stretch {
    float far = 0;
    float mic = 0;
    float out = 0;

    Stretch operator+(const Stretch& other) const {
      return {far + other.far, mic + other.mic, out + other.out};
    }
  };

  Layout layout_;
  Totals totals_;
  std::vector<float> opening_far_;
  std::vector<float> opening_mic_;
  std::vector<Stretch> stretches_;
  std::size_t blocks_each_ = 4;
  Stretch open_;
  std::size_t open_blocks_ = 0;
};

}  // namespace thalweg::echo
