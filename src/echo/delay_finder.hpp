#pragma once
#include <optional>

#include "echo/fft.hpp"
#include "echo/layout.hpp"

namespace thalweg::echo {

/// The far end, heard in another signal.
struct Arrival {
  double delay = 0;  ///< Samples; negative where the other signal has it first.
  float gain = 0;    ///< The other signal's power over the far end's.
};

/// Listens for the far end in the microphone, and in what the filter leaves, by cross-correlation with the
/// phase transform (Knapp and Carter, 1976). It works at about 4 kHz, on delays from -50 to over 500 ms.
class DelayFinder {
 public:
  explicit DelayFinder(const Layout& layout);

  struct Findings {
    std::optional<Arrival> in_mic;
    std::optional<Arrival> in_error;
  };

  /// Takes a block of each. A few times a second it searches, unless the filter is doing well.
  Findings push(ConstSamples far, ConstSamples mic, ConstSamples error);

 private:
  /// A signal at the low rate, with its running whitened cross-spectrum.
  struct Track {
    Floats samples;
    Floats cross;
    float last = 0;
    float energy = 0;               ///< Running, over the searches.
    float far_energy = 0;           ///< The same of the far end.
    std::optional<long> candidate;  ///< The lag that stood out in the last search.
  };

  void append(Track& track, ConstSamples block) const;
  Findings search();
  std::optional<Arrival> search(Track& track);
  void accumulate(Track& track);
  std::optional<long> clear_peak() const;

  std::size_t decimation_;
  Fft fft_;
  Track far_;
  Track mic_;
  Track error_;
  Floats far_spectrum_;
  Floats spectrum_;
  Floats window_;
  std::size_t frame_;  ///< Low-rate samples from one search to the next.
  std::size_t filled_ = 0;
  std::size_t searches_ = 0;
  bool found_ = false;
  bool resting_ = false;  ///< Every other search is skipped while they turn up nothing new.
};

}  // namespace thalweg::echo
