#include "echo/suppressor.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace thalweg::echo {
namespace {

constexpr float closed_gate = 0.01F;
constexpr float least_gain = 0.1F;  // Of one frequency, while the gate is open.
constexpr double voice_hold_ms = 400;
/// Bridges the pauses between words, so that the background does not pump.
constexpr double echo_hold_ms = 800;

// A voice is power beyond these multiples of the expected echo and noise, by this much on average.
constexpr float echo_margin = 16;
constexpr float noise_margin = 6;
constexpr float voice_threshold = 0.3F;

// Factors for each block.
constexpr float echo_release = 0.85F;
constexpr float noise_rise = 1.006F;
constexpr float leak_rise = 1.05F;
constexpr float leak_rise_under_voice = 1.0006F;
constexpr float leak_fall = 0.98F;

constexpr float first_leak = 0.3F;
constexpr float least_leak = 1e-3F;
constexpr float most_leak = 2;

}  // namespace

Suppressor::Suppressor(const Layout& layout)
    : layout_(layout),
      fft_(2 * layout.block),
      window_(fft_.size()),
      error_frame_(fft_.size()),
      echo_frame_(fft_.size()),
      error_spectrum_(fft_.make_spectrum()),
      echo_spectrum_(fft_.make_spectrum()),
      scratch_(fft_.size()),
      overlap_(layout.block),
      error_power_(fft_.bins()),
      echo_power_(fft_.bins()),
      noise_power_(fft_.bins()),
      leak_(fft_.bins(), first_leak),
      voice_power_(fft_.bins()),
      gains_(fft_.bins()) {
  for (std::size_t i = 0; i < window_.size(); ++i) {
    window_[i] = std::sin(std::numbers::pi_v<float> * (static_cast<float>(i) + 0.5F) /
                          static_cast<float>(window_.size()));
  }
}

void Suppressor::process(ConstSamples error, ConstSamples echo, bool active, Samples out) {
  const std::size_t block = layout_.block;
  analyze(error_frame_, error, error_spectrum_);
  analyze(echo_frame_, echo, echo_spectrum_);
  track_powers();
  listen_for_voice();
  if (active) learn_leak();
  if (!active) echo_hold_ = 0;
  choose_gains(active);

  // What is taken out is transformed back, not what is kept, so that gains of 1 change no bit.
  for (std::size_t k = 0; k < gains_.size(); ++k) {
    error_spectrum_[k] *= 1 - gains_[k];
    error_spectrum_[fft_.stride() + k] *= 1 - gains_[k];
  }
  fft_.inverse(error_spectrum_.data(), scratch_.data());
  for (std::size_t i = 0; i < block; ++i) out[i] = error_frame_[i] - overlap_[i] - window_[i] * scratch_[i];
  for (std::size_t i = 0; i < block; ++i) overlap_[i] = window_[block + i] * scratch_[block + i];
}

void Suppressor::analyze(Floats& frame, ConstSamples block, Floats& spectrum) {
  std::copy_n(&frame[block.size()], block.size(), frame.data());
  std::ranges::copy(block, &frame[block.size()]);
  for (std::size_t i = 0; i < frame.size(); ++i) scratch_[i] = window_[i] * frame[i];
  fft_.forward(scratch_.data(), spectrum.data());
}

void Suppressor::track_powers() {
  const std::size_t bins = fft_.bins(), voiced_bins = layout_.bin(4000);
  float total = 0;
  for (std::size_t k = 0; k < voiced_bins; ++k) total += fft_.power(echo_spectrum_, k);
  // A loudspeaker's distortion spreads the echo to frequencies where none is predicted.
  const float spread = 0.02F * total / static_cast<float>(voiced_bins) + tiny_power;
  for (std::size_t k = 0; k < bins; ++k) {
    echo_power_[k] = std::max(fft_.power(echo_spectrum_, k) + spread, echo_release * echo_power_[k]);
  }
  for (std::size_t k = 0; k < bins; ++k)
    follow(error_power_[k], fft_.power(error_spectrum_, k) + tiny_power, 0.4F);
  // The noise is the floor of the error's power. After digital silence it starts again from the top.
  for (std::size_t k = 0; k < bins; ++k) {
    const float noise = noise_power_[k], power = error_power_[k];
    noise_power_[k] =
        noise < 1e3F * tiny_power ? power : std::min(noise_rise * noise, noise + 0.05F * (power - noise));
  }
}

void Suppressor::listen_for_voice() {
  const std::size_t first = layout_.bin(130), end = layout_.bin(3500);
  float excess = 0, echo = 0, noise = 0;
  for (std::size_t k = first; k < end; ++k) {
    const float explained = echo_margin * leak_[k] * echo_power_[k] + noise_margin * noise_power_[k];
    excess += std::clamp(error_power_[k] / explained - 1, 0.0F, 10.0F);
    echo += echo_power_[k];
    noise += noise_power_[k];
  }
  const auto hold = [&](std::size_t& blocks, bool renewed, double milliseconds) {
    blocks = renewed ? layout_.blocks(milliseconds) : blocks - (blocks > 0 ? 1 : 0);
  };
  hold(voice_hold_, excess > voice_threshold * static_cast<float>(end - first), voice_hold_ms);
  hold(echo_hold_, echo > 2 * noise, echo_hold_ms);
}

// Steps of fixed size up and down settle on a quantile, which a near voice shifts far less than a mean.
void Suppressor::learn_leak() {
  const float rise = voice_hold_ > 0 ? leak_rise_under_voice : leak_rise;
  for (std::size_t k = 0; k < leak_.size(); ++k) {
    const float leak = leak_[k];
    const bool more = error_power_[k] > leak * echo_power_[k] + 2 * noise_power_[k];
    const float moved = std::min(std::max(leak * (more ? rise : leak_fall), least_leak), most_leak);
    leak_[k] = echo_power_[k] > 4 * noise_power_[k] ? moved : leak;
  }
}

// Wiener gains, with the voice's power by the decision-directed rule (Ephraim and Malah, 1984).
void Suppressor::choose_gains(bool active) {
  const bool echo_alone = echo_hold_ > 0 && voice_hold_ == 0;
  gate_ = echo_alone ? std::max(0.6F * gate_, closed_gate)
                     : std::min(gate_ + (voice_hold_ > 0 ? 1 : 0.05F), 1.0F);
  const float weight = active ? 1 : 0;
  for (std::size_t k = 0; k < gains_.size(); ++k) {
    const float power = fft_.power(error_spectrum_, k), left = weight * leak_[k] * echo_power_[k];
    const float voice = (voice_power_[k] + std::max(power - left, 0.0F)) / 2 + tiny_power;
    gains_[k] = voice / (voice + left);
  }
  // As one loop these would touch too many arrays for the compiler to make vector code of them.
  for (std::size_t k = 0; k < gains_.size(); ++k)
    voice_power_[k] = gains_[k] * gains_[k] * fft_.power(error_spectrum_, k);
  const float gate = gate_;
  for (float& gain : gains_) gain = gate * std::max(gain, least_gain);
}

}  // namespace thalweg::echo
