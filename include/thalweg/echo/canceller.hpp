#pragma once
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <thalweg/echo/report.hpp>

namespace thalweg {

enum class EchoMethod {
  automatic,  ///< A frequency-domain filter that picks its own steps, finds the delay and follows drift.
  lms,        ///< The textbook filters of lms.hpp. Their tail must cover the delay too.
  nlms,
};

/// `auto`, `lms` or `nlms`. Throws an Error that lists the names, if this is none of them.
EchoMethod echo_method_named(std::string_view name);
std::string_view name_of(EchoMethod method);

struct EchoOptions {
  EchoMethod method = EchoMethod::automatic;
  double tail_ms = 256;        ///< How long an echo lasts, from 1 to 2000.
  bool suppress = true;        ///< Turn down the echo that the filter leaves.
  std::optional<double> rate;  ///< The learning rate of `lms` or `nlms`.
};

/// Throws an Error that names an option that is out of range, and its value.
void validate(const EchoOptions& options);

/// Removes the echo of a loudspeaker from one or more microphones, as the sound arrives.
///
///     EchoCanceller canceller(48000);
///     canceller.process(played, recorded, clean);  // In the audio callback.
class EchoCanceller {
 public:
  /// For 8,000 to 48,000 samples a second and up to 64 microphones. Allocates all that it will need. Throws
  /// an Error that names a bad argument and its value.
  explicit EchoCanceller(double sample_rate, std::size_t channels = 1, const EchoOptions& options = {});
  EchoCanceller(EchoCanceller&&) noexcept;
  EchoCanceller& operator=(EchoCanceller&&) noexcept;
  ~EchoCanceller();

  /// Takes any number of samples of the far end, as sent to the loudspeaker, with as many frames of the
  /// microphones, interleaved. Writes as many frames, `latency()` behind, to `out`, which may be `mic`.
  /// Full scale is 1, and a sample that is not finite counts as 0. How the sound is cut into calls changes
  /// no bit of the output. Neither allocates nor locks; throws an Error only if the lengths disagree.
  void process(std::span<const float> far, std::span<const float> mic, std::span<float> out);

  /// In frames: under 16 ms, and under 8 ms without the suppressor.
  std::size_t latency() const;
  std::size_t channels() const;

  /// How one microphone has fared so far. It allocates, and must not run at the same time as `process`.
  EchoReport report(std::size_t channel = 0) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace thalweg
