#pragma once
#include "echo/fft.hpp"
#include "echo/layout.hpp"

namespace thalweg::echo {

/// Turns down the echo that a filter leaves. It learns which share of the predicted echo stays behind at
/// each frequency. While the error holds no more than that and steady noise, all of it is turned down;
/// while someone talks at the near end, only the frequencies where the echo is the louder.
class Suppressor {
 public:
  explicit Suppressor(const Layout& layout);

  /// Takes a block of the filter's error and of the echo that it removed, and writes the block before.
  /// Unless `active`, the error passes untouched.
  void process(ConstSamples error, ConstSamples echo, bool active, Samples out);

 private:
  void analyze(Floats& frame, ConstSamples block, Floats& spectrum);
  void track_powers();
  void listen_for_voice();
  void learn_leak();
  void choose_gains(bool active);

  Layout layout_;
  Fft fft_;
  Floats window_;  ///< A sine, applied before and after the transform.
  Floats error_frame_;
  Floats echo_frame_;
  Floats error_spectrum_;
  Floats echo_spectrum_;
  Floats scratch_;
  Floats overlap_;  ///< What the last frame takes out of its second block.
  Floats error_power_;
  Floats echo_power_;  ///< With a slow release, for reverberation.
  Floats noise_power_;
  Floats leak_;
  Floats voice_power_;  ///< What was let through in the last frame.
  Floats gains_;
  std::size_t voice_hold_ = 0;  ///< Blocks for which the near end still counts as talking.
  std::size_t echo_hold_ = 0;
  float gate_ = 1;
};

}  // namespace thalweg::echo
