#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace thalweg {

/// Why little echo was cancelled.
enum class EchoTrouble {
  none,
  silent_far,      ///< Nothing was played.
  silent_mic,      ///< Nothing was recorded while the far end played.
  too_short,       ///< There was too little far-end sound to learn from.
  unstable_rate,   ///< The rate of `lms` or `nlms` is past its limit.
  late_reference,  ///< The far end is given after its own echo.
  long_delay,      ///< The echo comes later than the filter reaches.
  wrong_rate,      ///< One of the two sounds is not at the sample rate that it claims.
  drift,           ///< The two clocks are too far apart to follow.
  clipping,        ///< The microphone is overloaded.
  no_echo,         ///< No trace of the far end is in the microphone.
  other_sound,     ///< There is an echo, but mostly voices, noise or distortion.
};

std::string_view name_of(EchoTrouble trouble);

/// Mean squares over equal stretches of time. The stretches lengthen so that there are at most 1,024.
struct EchoLevels {
  double seconds_each = 0;
  std::vector<float> far;
  std::vector<float> mic;
  std::vector<float> out;
};

struct EchoReport {
  std::string message;  ///< In plain words: how much was cancelled and, if little, why and what to do.
  EchoTrouble trouble = EchoTrouble::none;
  /// The microphone's power over the output's, while the far end played. A near voice, which is kept,
  /// lowers it.
  double echo_reduction_db = 0;
  double filter_reduction_db = 0;    ///< The part of that which the adaptive filter made.
  std::optional<double> delay_ms;    ///< From the far end to its echo, where one was found.
  std::optional<double> drift_ppm;   ///< Positive where the echo comes later and later.
  std::optional<double> rate;        ///< Of `lms` or `nlms`,
  std::optional<double> rate_limit;  ///< and where it turns unstable on the loudest stretch of the far end.
  std::size_t bad_samples = 0;       ///< Not finite, or over 100,000 times full scale; they counted as 0.
  double clipped_share = 0;          ///< Of the microphone's samples, while the far end played.
  std::vector<float> path;           ///< The learned impulse response, a tap for each sample,
  double path_start_ms = 0;          ///< from this long after the far end.
  EchoLevels levels;
};

}  // namespace thalweg
