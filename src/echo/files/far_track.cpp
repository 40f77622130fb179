#include "echo/files/far_track.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include <thalweg/base/error.hpp>

#include "echo/layout.hpp"

namespace thalweg::echo {
namespace {

constexpr std::size_t chunk = 2048;

}  // namespace

FarTrack::FarTrack(const std::string& path, int sample_rate, double shift_seconds)
    : reader_(path),
      ratio_(static_cast<double>(sample_rate) / info().samplerate),
      frames_(chunk * reader_.channels()),
      mono_(chunk) {
  if (ratio_ != 1) {
    int error = 0;
    resampler_.reset(src_new(SRC_SINC_MEDIUM_QUALITY, 1, &error));
    if (!resampler_ || src_is_valid_ratio(ratio_) == 0) {
      throw Error(
          fmt::format("Cannot resample {} Hz to the microphone's {} Hz: they may differ 256-fold at most.",
                      info().samplerate, sample_rate),
          {.file = path});
    }
  }
  auto shift = static_cast<std::size_t>(std::lround(std::abs(shift_seconds) * sample_rate));
  if (shift_seconds > 0) leading_silence_ = std::exchange(shift, 0);
  std::vector<float> skipped(chunk);
  for (; shift > 0; shift -= std::min(shift, chunk)) read(std::span(skipped).first(std::min(shift, chunk)));
}

void FarTrack::read(std::span<float> samples) {
  const std::size_t silence = std::min(leading_silence_, samples.size());
  std::ranges::fill(samples.first(silence), 0.0F);
  leading_silence_ -= silence;
  for (samples = samples.subspan(silence); !samples.empty();) {
    if (unread_.empty()) refill();
    SRC_DATA data{.data_in = unread_.data(),
                  .data_out = samples.data(),
                  .input_frames = std::ssize(unread_),
                  .output_frames = std::ssize(samples),
                  .src_ratio = ratio_};
    if (!resampler_) {
      data.input_frames_used = data.output_frames_gen = std::min(data.input_frames, data.output_frames);
      std::copy_n(data.data_in, data.input_frames_used, data.data_out);
    } else if (const int error = src_process(resampler_.get(), &data); error != 0) {
      throw Error(fmt::format("Cannot resample. {}", src_strerror(error)), {.file = reader_.path()});
    }
    unread_ = unread_.subspan(static_cast<std::size_t>(data.input_frames_used));
    samples = samples.subspan(static_cast<std::size_t>(data.output_frames_gen));
  }
}

void FarTrack::refill() {
  reader_.read(frames_);
  const std::size_t channels = reader_.channels();
  for (std::size_t i = 0; i < chunk; ++i) {
    const double* frame = &frames_[i * channels];
    const double mean = std::accumulate(frame, frame + channels, 0.0) / static_cast<double>(channels);
    const bool usable = std::abs(mean) <= largest_sample;
    if (usable) {
      channel_energy_ +=
          std::inner_product(frame, frame + channels, frame, 0.0) / static_cast<double>(channels);
      mix_energy_ += mean * mean;
    }
    // The resampler would smear a bad sample over its neighbours.
    mono_[i] = resampler_ && !usable ? 0 : static_cast<float>(mean);
  }
  unread_ = mono_;
}

}  // namespace thalweg::echo
