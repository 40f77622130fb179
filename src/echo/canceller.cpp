#include <thalweg/echo/canceller.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/echo/lms.hpp>

#include "echo/channel.hpp"

namespace thalweg {
namespace {

constexpr std::array<std::string_view, 3> method_names{"auto", "lms", "nlms"};

void validate_sound(double sample_rate, std::size_t channels) {
  if (!(sample_rate >= 8000 && sample_rate <= 48000)) {
    throw Error(fmt::format("The sample rate must be from 8000 to 48000 Hz, not {}.", sample_rate));
  }
  if (channels < 1 || channels > 64) {
    throw Error(fmt::format("There must be 1 to 64 microphone channels, not {}.", channels));
  }
}

/// Copies every `stride`th sample, with 0 for those that would poison a filter. Returns how many those were.
std::size_t copy_usable(const float* from, std::size_t stride, echo::Samples to) {
  unsigned bad = 0;
  for (std::size_t i = 0; i < to.size(); ++i) {
    const float sample = from[i * stride];
    const bool usable = std::abs(sample) <= echo::largest_sample;
    to[i] = usable ? sample : 0;
    bad += usable ? 0 : 1;
  }
  return bad;
}

}  // namespace

void validate(const EchoOptions& options) {
  if (!(options.tail_ms >= 1 && options.tail_ms <= 2000)) {
    throw Error(fmt::format("The tail must be from 1 to 2000 ms, not {}.", options.tail_ms));
  }
  if (options.rate && options.method == EchoMethod::automatic) {
    throw Error("The method auto picks its own steps. A rate needs the method lms or nlms.");
  }
  validate(LmsOptions{.rate = options.rate});
}

EchoMethod echo_method_named(std::string_view name) {
  const auto* found = std::ranges::find(method_names, name);
  if (found == method_names.end()) {
    throw Error(fmt::format("There is no echo method '{}'. The methods are auto, lms and nlms.", name));
  }
  return static_cast<EchoMethod>(found - method_names.begin());
}

std::string_view name_of(EchoMethod method) { return method_names.at(static_cast<std::size_t>(method)); }

/// Gathers sound of any length into blocks.
struct EchoCanceller::State {
  struct Microphone {
    echo::Channel channel;
    echo::Floats in;
    echo::Floats out;  ///< The last block that was finished.
    std::size_t bad_samples = 0;
  };

  std::size_t latency = 0;
  echo::Floats far;
  std::vector<Microphone> microphones;
  std::size_t filled = 0;
};

EchoCanceller::EchoCanceller(double sample_rate, std::size_t channels, const EchoOptions& options)
    : state_(std::make_unique<State>()) {
  validate_sound(sample_rate, channels);
  validate(options);
  const echo::Layout layout(sample_rate, options.tail_ms);
  state_->latency = (options.suppress ? 2 : 1) * layout.block - 1;
  state_->far.resize(layout.block);
  for (std::size_t c = 0; c < channels; ++c) {
    state_->microphones.push_back(
        {{layout, options}, echo::Floats(layout.block), echo::Floats(layout.block)});
  }
}

EchoCanceller::EchoCanceller(EchoCanceller&&) noexcept = default;
EchoCanceller& EchoCanceller::operator=(EchoCanceller&&) noexcept = default;
EchoCanceller::~EchoCanceller() = default;

void EchoCanceller::process(std::span<const float> far, std::span<const float> mic, std::span<float> out) {
  const std::size_t stride = channels(), block = state_->far.size();
  if (mic.size() != far.size() * stride || out.size() != mic.size()) {
    throw Error(fmt::format(
        "With {} and {} of the far end, the microphone and the output need {} each, not {} and {}.",
        counted(stride, "channel"), counted(far.size(), "sample"), far.size() * stride, mic.size(),
        out.size()));
  }
  for (std::size_t done = 0; done < far.size();) {
    const std::size_t filled = state_->filled, count = std::min(far.size() - done, block - filled);
    const bool completes = filled + count == block;
    const std::size_t bad_far = copy_usable(&far[done], 1, echo::Samples(state_->far).subspan(filled, count));
    for (std::size_t c = 0; c < stride; ++c) {
      State::Microphone& microphone = state_->microphones[c];
      const std::size_t first = done * stride + c;
      microphone.bad_samples +=
          bad_far + copy_usable(&mic[first], stride, echo::Samples(microphone.in).subspan(filled, count));
      // The sample that completes a block already gets the first of that block's output.
      const std::size_t old = completes ? count - 1 : count;
      for (std::size_t i = 0; i < old; ++i) out[first + i * stride] = microphone.out[filled + 1 + i];
      if (!completes) continue;
      microphone.channel.process(state_->far, microphone.in, microphone.out);
      out[first + old * stride] = microphone.out[0];
    }
    state_->filled = (filled + count) % block;
    done += count;
  }
}

std::size_t EchoCanceller::latency() const { return state_->latency; }

std::size_t EchoCanceller::channels() const { return state_->microphones.size(); }

EchoReport EchoCanceller::report(std::size_t channel) const {
  if (channel >= channels()) {
    throw Error(fmt::format("There is no channel {}: they count from 0 to {}.", channel, channels() - 1));
  }
  const State::Microphone& microphone = state_->microphones[channel];
  return microphone.channel.report(microphone.bad_samples);
}

}  // namespace thalweg
