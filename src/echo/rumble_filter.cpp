#include "echo/rumble_filter.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "echo/filter_kernel.hpp"

namespace thalweg::echo {
namespace {

constexpr std::size_t group = 8;
constexpr double split_hertz = 55;
constexpr double rumble_hertz = 65;
// A microphone rumbles if rumble holds this share of its power for this share of the time.
constexpr double prominent_share = 0.12;
constexpr float least_presence = 0.15F;

}  // namespace

RumbleFilter::Section::Section(double hertz, double sample_rate)
    : gain_(std::tan(std::numbers::pi * hertz / sample_rate)),
      normalizer_(1 / (1 + gain_ * (gain_ + std::numbers::sqrt2))) {}

RumbleFilter::Section::Outputs RumbleFilter::Section::step(double input) {
  // The offset keeps the states out of the subnormal numbers in silence.
  const double high =
      (input + tiny_power - low_state_ - (std::numbers::sqrt2 + gain_) * band_state_) * normalizer_;
  const double band = band_state_ + gain_ * high;
  const double low = low_state_ + gain_ * band;
  band_state_ += 2 * gain_ * high;
  low_state_ += 2 * gain_ * band;
  return {low, high};
}

RumbleFilter::RumbleFilter(const Layout& layout)
    : split_(split_hertz, layout.sample_rate),
      first_low_(rumble_hertz, layout.sample_rate / group),
      second_low_(first_low_) {}

void RumbleFilter::find(ConstSamples sound, float mic_energy, bool wanted, Samples rumble) {
  listen(sound, mic_energy);
  wanted = wanted && presence_ > least_presence;
  if (!wanted && share_ == 0) {
    std::ranges::fill(rumble, 0.0F);
    return;
  }
  Section split = split_;  // A local copy stays in registers.
  for (std::size_t i = 0; i < sound.size(); ++i)
    rumble[i] = sound[i] - static_cast<float>(split.step(sound[i]).high);
  split_ = split;
  const double removable = energy(rumble) + tiny_power;
  follow(removable_energy_, removable, 0.3);

  const float from = share_;
  const double share = std::min(1.3 * rumble_energy_ / std::max(removable_energy_, removable), 1.0);
  share_ = wanted ? static_cast<float>(share) : 0;
  const float change = (share_ - from) / static_cast<float>(sound.size());
  for (int i = 0; i < std::ssize(sound); ++i) rumble[i] *= from + change * static_cast<float>(i + 1);
}

void RumbleFilter::listen(ConstSamples sound, float mic_energy) {
  double low_energy = 0;
  for (std::size_t i = 0; i < sound.size(); i += group) {
    const double mean = std::accumulate(&sound[i], &sound[i] + group, 0.0F) / group;
    const double low = second_low_.step(first_low_.step(mean).low).low;
    low_energy += group * low * low;
  }
  follow(rumble_energy_, low_energy, 0.3);
  follow(mic_energy_, static_cast<double>(mic_energy + tiny_power), 0.3);
  follow(presence_, rumble_energy_ > prominent_share * mic_energy_ ? 1.0F : tiny_power, 0.004F);
}

}  // namespace thalweg::echo
