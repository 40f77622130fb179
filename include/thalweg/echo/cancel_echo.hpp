#pragma once
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <thalweg/descent/options.hpp>
#include <thalweg/echo/canceller.hpp>

namespace thalweg {

/// Sound files in any format that libsndfile knows. `-` is standard input or output.
struct EchoFiles {
  std::string far;  ///< What the loudspeaker played. Its channels are mixed, and any rate is converted.
  std::string mic;
  std::string out;          ///< Gets the microphone file's length, rate, channels and sample format.
  double far_shift_ms = 0;  ///< Makes the far end later, or if negative earlier, by up to an hour.
};

struct EchoResult {
  std::vector<EchoReport> channels;  ///< Delays count from the shifted far end.
  int sample_rate = 0;
  std::size_t far_channels = 0;
  double sound_seconds = 0;
  double seconds = 0;              ///< Spent in the canceller, without files or resampling.
  bool interrupted = false;        ///< If so, no output was written.
  std::vector<std::string> notes;  ///< A sentence on each file that is cut off.
};

/// Streams two files through an `EchoCanceller`, in a fixed amount of memory. The output lines up with the
/// microphone, and appears whole or not at all. Of `watch`, only `interrupted` and `on_step` are used: a
/// step is a few thousand frames, and its loss the mean square of their output.
EchoResult cancel_echo(const EchoFiles& files, const EchoOptions& options = {}, const Options& watch = {});

}  // namespace thalweg
