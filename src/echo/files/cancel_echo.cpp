#include <thalweg/echo/cancel_echo.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/stopwatch.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "echo/files/far_track.hpp"

namespace thalweg {
namespace {

constexpr std::size_t chunk = 4096;

EchoCanceller canceller_for(const echo::SoundReader& mic, const EchoOptions& options) {
  try {
    return EchoCanceller(mic.info().samplerate, mic.channels(), options);
  } catch (const Error& error) {
    throw Error(error.cause(), {.file = mic.path()});
  }
}

/// Carries the microphone through the canceller a chunk at a time, and takes the latency out again.
class Stream {
 public:
  Stream(const EchoFiles& files, const EchoOptions& options)
      : mic_(files.mic),
        canceller_(canceller_for(mic_, options)),
        far_(files.far, mic_.info().samplerate, files.far_shift_ms / 1000),
        out_(files.out, mic_.info()),
        held_(canceller_.latency() * mic_.channels()),
        frames_(held_ + chunk * mic_.channels()),
        far_samples_(chunk),
        samples_(chunk * mic_.channels()) {}

  /// Returns false once all is written.
  bool step() {
    const Span fresh = Span(frames_).subspan(held_);
    read_ += mic_.read(fresh);
    if (read_ == 0) throw Error("The file holds no sound.", {.file = mic_.path()});
    const std::size_t latency = canceller_.latency(), channels = mic_.channels();
    const std::size_t count = std::min(chunk, read_ + latency - processed_);
    const std::span<float> far = std::span(far_samples_).first(count),
                           sound = std::span(samples_).first(count * channels);
    far_.read(far);
    std::ranges::transform(fresh.first(sound.size()), sound.begin(),
                           [](double sample) { return static_cast<float>(sample); });
    const Stopwatch clock;
    canceller_.process(far, sound, sound);
    seconds_ += clock.seconds();

    // A sample that the canceller left alone keeps the digits that a float lacks.
    for (std::size_t i = 0; i < sound.size(); ++i) {
      if (static_cast<float>(frames_[i]) != sound[i]) frames_[i] = sound[i];
    }
    const ConstSpan finished = ConstSpan(frames_).first(sound.size()).subspan(processed_ == 0 ? held_ : 0);
    out_.write(finished);
    power_ = dot(finished, finished) / static_cast<double>(finished.size());
    std::ranges::copy(Span(frames_).last(held_), frames_.begin());
    processed_ += count;
    return processed_ < read_ + latency;
  }

  Progress progress(double seconds) const {
    const double share = static_cast<double>(read_) / static_cast<double>(mic_.info().frames);
    return {
        .step = processed_ / chunk, .loss = power_, .share_done = std::min(share, 1.0), .seconds = seconds};
  }

  EchoResult finish(bool interrupted) {
    if (!interrupted) out_.commit();
    EchoResult result{.sample_rate = mic_.info().samplerate,
                      .far_channels = static_cast<std::size_t>(far_.info().channels),
                      .sound_seconds = static_cast<double>(read_) / mic_.info().samplerate,
                      .seconds = seconds_,
                      .interrupted = interrupted};
    for (std::size_t c = 0; c < mic_.channels(); ++c) {
      EchoReport& report = result.channels.emplace_back(canceller_.report(c));
      if (report.trouble != EchoTrouble::none && far_.channels_cancel()) {
        report.message +=
            " The far end's channels cancel each other when they are mixed. Give it one channel.";
      }
    }
    for (const echo::SoundReader* reader : {&std::as_const(mic_), &far_.reader()}) {
      if (const auto note = reader->note_on_early_end()) result.notes.push_back(*note);
    }
    return result;
  }

 private:
  echo::SoundReader mic_;
  EchoCanceller canceller_;
  echo::FarTrack far_;
  echo::SoundWriter out_;
  std::size_t held_;  ///< Samples at the front of `frames_` whose output is still to come.
  Vector frames_;
  std::vector<float> far_samples_;
  std::vector<float> samples_;
  std::size_t read_ = 0;
  std::size_t processed_ = 0;
  double seconds_ = 0;
  double power_ = 0;
};

}  // namespace

EchoResult cancel_echo(const EchoFiles& files, const EchoOptions& options, const Options& watch) {
  validate(options);
  if (!(std::abs(files.far_shift_ms) <= 3.6e6)) {
    throw Error(fmt::format("The far end can be shifted by up to an hour, not {} ms.", files.far_shift_ms));
  }
  if (files.far == "-" && files.mic == "-")
    throw Error("Only one of the two sounds can come from standard input.");
  const Stopwatch clock;
  Stream stream(files, options);
  while (stream.step()) {
    if (watch.interrupted && watch.interrupted()) return stream.finish(true);
    if (watch.on_step) watch.on_step(stream.progress(clock.seconds()));
  }
  return stream.finish(false);
}

}  // namespace thalweg
