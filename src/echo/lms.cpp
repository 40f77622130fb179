#include <thalweg/echo/lms.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "echo/fft.hpp"

namespace thalweg {
namespace {

void require_taps(std::size_t taps) {
  constexpr std::size_t most = std::size_t{1} << 24;
  if (taps == 0 || taps > most) throw Error(fmt::format("A filter has 1 to {} taps, not {}.", most, taps));
}

/// The mean periodogram of stretches of `taps` inputs, over its mean. Bin k is the Rayleigh quotient of the
/// inputs' correlation matrix at a sinusoid, and long sinusoids are nearly its eigenvectors.
Vector relative_spectrum(ConstSpan input, std::size_t taps) {
  Vector spectrum(std::bit_ceil(2 * taps));
  echo::Fft fft(std::max(spectrum.size(), echo::Fft::grain));
  const std::size_t spacing = fft.size() / spectrum.size();
  echo::Floats window(fft.size()), transform = fft.make_spectrum();
  const double peak = max_abs(input);
  double total = 0;
  for (std::size_t start = 0; start < input.size(); start += taps) {
    for (std::size_t i = 0; i < taps; ++i) {
      window[i] = start + i < input.size() ? static_cast<float>(input[start + i] / peak) : 0;
    }
    fft.forward(window.data(), transform.data());
    for (std::size_t k = 0; k < spectrum.size(); ++k) {
      const double power = fft.power(transform, spacing * std::min(k, spectrum.size() - k));
      spectrum[k] += power;
      total += power;
    }
  }
  scale(spectrum, static_cast<double>(spectrum.size()) / total);
  return spectrum;
}

}  // namespace

void validate(const LmsOptions& options) {
  require_taps(options.taps);
  if (options.rate && !(std::isfinite(*options.rate) && *options.rate > 0)) {
    throw Error(fmt::format("The rate must be finite and positive, not {}.", *options.rate));
  }
  if (!(std::isfinite(options.power_floor) && options.power_floor >= 0)) {
    throw Error(fmt::format("The power floor must be finite and not negative, not {}.", options.power_floor));
  }
}

LmsFilter::LmsFilter(const LmsOptions& options) : options_(options) {
  validate(options);
  weights_.resize(options.taps);
  inputs_.resize(2 * options.taps);
}

double LmsFilter::step(double input, double desired) {
  const std::size_t taps = weights_.size();
  if (!std::isfinite(input * input)) input = 0;
  newest_ = (newest_ == 0 ? taps : newest_) - 1;
  const double leaving = inputs_[newest_] * inputs_[newest_];
  inputs_[newest_] = inputs_[newest_ + taps] = input;
  const ConstSpan latest(&inputs_[newest_], taps);
  // The running sum is renewed once a round, and whenever most of it cancels.
  energy_ = newest_ == 0 || leaving > energy_ / 2 ? dot(latest, latest) : energy_ + input * input - leaving;
  most_energy_ = std::max(most_energy_, energy_);
  if (!std::isfinite(desired)) return 0;
  if (energy_ <= 0) return desired;

  const double error = desired - dot(weights_, latest);
  const double divisor = options_.normalized ? energy_ + least_energy() : 1;
  add_scaled(weights_, rate() * error / divisor, latest);
  return error;
}

void LmsFilter::reset() { std::ranges::fill(weights_, 0.0); }

double LmsFilter::rate() const {
  if (options_.rate) return *options_.rate;
  return options_.normalized ? 0.5 : 0.5 / (most_energy_ + least_energy());
}

double lms_rate_limit(ConstSpan input, std::size_t taps) {
  require_taps(taps);
  if (!all_finite(input)) throw Error("The input has a value that is not finite.");
  if (input.empty() || max_abs(input) == 0) return infinity;
  const Vector spectrum = relative_spectrum(input, taps);
  const double eigenvalues_per_bin = static_cast<double>(taps) / static_cast<double>(spectrum.size());
  double stable = 0, unstable = 1 / max_abs(spectrum);
  for (int halving = 0; halving < 50; ++halving) {
    const double rate = (stable + unstable) / 2;
    double sum = 0;
    for (const double eigenvalue : spectrum) sum += rate * eigenvalue / (1 - rate * eigenvalue);
    (eigenvalues_per_bin * sum < 2 ? stable : unstable) = rate;
  }
  return stable * static_cast<double>(input.size()) / dot(input, input);
}

}  // namespace thalweg
