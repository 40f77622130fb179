#pragma once
#include "echo/fft.hpp"
#include "echo/layout.hpp"

namespace thalweg::echo {

/// Finds a microphone's offset and rumble, below about 50 Hz. A plain high-pass filter would also turn the
/// phase of every voice. This one acts only on a microphone that rumbles, and only as far as rumble makes up
/// what it would remove.
class RumbleFilter {
 public:
  explicit RumbleFilter(const Layout& layout);

  /// Writes the rumble in a block of the filter's error; it fades to zero while not `wanted`.
  void find(ConstSamples sound, float mic_energy, bool wanted, Samples rumble);

 private:
  /// A second-order Butterworth filter in state-variable form.
  class Section {
   public:
    Section(double hertz, double sample_rate);

    struct Outputs {
      double low;
      double high;
    };
    Outputs step(double input);

   private:
    double gain_;
    double normalizer_;
    double band_state_ = 0;
    double low_state_ = 0;
  };

  void listen(ConstSamples sound, float mic_energy);

  Section split_;
  Section first_low_;  ///< These two run on the means of groups of samples.
  Section second_low_;
  double removable_energy_ = 0;
  double rumble_energy_ = 0;
  double mic_energy_ = 0;
  float presence_ = 0;
  float share_ = 0;
};

}  // namespace thalweg::echo
