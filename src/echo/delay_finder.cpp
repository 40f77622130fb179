#include "echo/delay_finder.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "echo/filter_kernel.hpp"

namespace thalweg::echo {
namespace {

// All in samples at the low rate.
constexpr std::size_t history = 4096;
constexpr std::size_t short_frame = 512;  // Until the delay is found, or seems not to be there.
constexpr std::size_t long_frame = 1024;
constexpr long earliest_lag = -256;
constexpr long latest_lag = history - long_frame;
constexpr long neighbourhood = 128;

constexpr std::size_t eager_searches = 32;
constexpr float memory = 0.75F;      // The share of the evidence that outlasts a search.
constexpr float clear_ratio = 6.0F;  // Of a peak to the root mean square around it.

}  // namespace

DelayFinder::DelayFinder(const Layout& layout)
    : decimation_(layout.block / Layout::grain),
      fft_(history),
      far_{Floats(history)},
      mic_{Floats(history), fft_.make_spectrum()},
      error_(mic_),
      far_spectrum_(fft_.make_spectrum()),
      spectrum_(fft_.make_spectrum()),
      window_(history),
      frame_(short_frame) {}

DelayFinder::Findings DelayFinder::push(ConstSamples far, ConstSamples mic, ConstSamples error) {
  append(far_, far);
  append(mic_, mic);
  append(error_, error);
  filled_ += Layout::grain;
  if (filled_ < frame_) return {};
  const Findings findings = search();
  filled_ = 0;
  frame_ = found_ || searches_ > eager_searches ? long_frame : short_frame;
  std::copy(far_.samples.begin() + static_cast<long>(frame_), far_.samples.end(), far_.samples.begin());
  return findings;
}

// Sums thin the samples out, and differences drop the rumble, whose leakage would swamp the other bins.
void DelayFinder::append(Track& track, ConstSamples block) const {
  float* out = &track.samples[history - frame_ + filled_];
  for (std::size_t i = 0; i < Layout::grain; ++i) {
    const float* first = &block[i * decimation_];
    const float sum = std::accumulate(first, first + decimation_, 0.0F);
    out[i] = sum - track.last;
    track.last = sum;
  }
}

DelayFinder::Findings DelayFinder::search() {
  const float mic_energy = energy(ConstSamples(mic_.samples).last(frame_));
  const float error_energy = energy(ConstSamples(error_.samples).last(frame_));
  if (energy(far_.samples) < silent_power * history || mic_energy < tiny_power) return {};
  if (found_ && error_energy < mic_energy / 10) {
    mic_.candidate = error_.candidate = std::nullopt;
    return {};
  }
  resting_ = found_ && !error_.candidate && !resting_;
  if (resting_) return {};
  ++searches_;
  fft_.forward(far_.samples.data(), far_spectrum_.data());
  Findings findings;
  if (found_) findings.in_error = search(error_);
  // An echo that has moved shows in the error too. A filter that does little needs the delay for its report.
  if (!found_ || error_.candidate || error_energy > mic_energy / 2) findings.in_mic = search(mic_);
  found_ = found_ || (findings.in_mic && findings.in_mic->delay >= 0);
  return findings;
}

std::optional<Arrival> DelayFinder::search(Track& track) {
  accumulate(track);
  fft_.inverse(track.cross.data(), window_.data());
  const std::optional<long> previous = std::exchange(track.candidate, clear_peak());
  if (!track.candidate) return {};

  const long lag = *track.candidate;
  const auto heard = ConstSamples(far_.samples).subspan(history - frame_ - std::max(lag, 0L), frame_);
  follow(track.far_energy, energy(heard) + tiny_power, 0.5F);
  follow(track.energy, energy(ConstSamples(track.samples).last(frame_)) + tiny_power, 0.5F);
  if (!previous || std::abs(lag - *previous) > neighbourhood / 2) return {};
  return Arrival{static_cast<double>(lag) * static_cast<double>(decimation_),
                 track.energy / track.far_energy};
}

void DelayFinder::accumulate(Track& track) {
  // Sharp edges on the frame would line up with those of the far end's history, and pass for an echo.
  constexpr std::size_t edge = 64;
  std::ranges::fill(window_, 0.0F);
  const Samples frame = Samples(window_).last(frame_);
  std::ranges::copy(ConstSamples(track.samples).last(frame_), frame.begin());
  for (std::size_t i = 0; i < edge; ++i) {
    frame[i] *= static_cast<float>(i) / edge;
    frame[frame_ - 1 - i] *= static_cast<float>(i) / edge;
  }
  fft_.forward(window_.data(), spectrum_.data());

  const std::size_t stride = fft_.stride();
  const float* far = far_spectrum_.data();
  const float* near = spectrum_.data();
  float* cross = track.cross.data();
  for (std::size_t k = 0; k < history / 2; ++k) {
    const float real = near[k] * far[k] + near[stride + k] * far[stride + k];
    const float imaginary = near[stride + k] * far[k] - near[k] * far[stride + k];
    const float weight = 1 / (std::abs(real) + std::abs(imaginary) + tiny_power);
    cross[k] = memory * cross[k] + weight * real;
    cross[stride + k] = memory * cross[stride + k] + weight * imaginary;
  }
}

std::optional<long> DelayFinder::clear_peak() const {
  const auto height = [&](long lag) { return std::abs(window_[static_cast<std::size_t>(lag) % history]); };
  long peak = 0;
  float top = 0;
  for (long lag = earliest_lag; lag < latest_lag; ++lag) {
    if (height(lag) > top) top = height(peak = lag);
  }
  // Chance correlation gathers at the lags where both signals were loud, so the peak must also stand above
  // what comes just before it. What comes after it may be the room.
  float before = 0;
  for (long lag = peak - 3 * neighbourhood; lag < peak - 8; ++lag) before += height(lag) * height(lag);
  const float background = std::max(before / (3 * neighbourhood), energy(window_) / history);
  if (top * top <= clear_ratio * clear_ratio * background) return {};

  // A reflection can be stronger than the direct sound.
  long first = peak - neighbourhood;
  while (height(first) < 0.7F * top) ++first;
  return first;
}

}  // namespace thalweg::echo
