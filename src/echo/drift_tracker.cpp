#include "echo/drift_tracker.hpp"

#include <algorithm>
#include <numbers>

namespace thalweg::echo {
namespace {

constexpr double usual_ppm = 100;
constexpr double ppm_change = 0.3;        // In a block.
constexpr double jitter_ms = 2e-4;        // In a block.
constexpr double independence = 0.2;      // Neighbouring bins and blocks repeat each other's evidence.
constexpr double least_bins = 5;          // Over which the echo must be spread in a block,
constexpr double least_usual_bins = 6.5;  // and over the last second. Speech has about 10, and a melody 4.
constexpr double chance_bias = 0.15;
constexpr double ppm_per_bias = 60;

double square(double value) { return value * value; }

}  // namespace

DriftTracker::DriftTracker(const Layout& layout, double guess_ppm)
    : layout_(layout),
      one_ppm_(1e-6 * static_cast<double>(layout.block)),
      guess_(guess_ppm * one_ppm_),
      rate_(guess_),
      usual_bins_(10),
      rate_variance_(square(usual_ppm * one_ppm_)) {}

double DriftTracker::measure(const KalmanFilter& filter, const Fft& fft) {
  const Floats& echo = filter.echo_spectrum();
  const Floats& error = filter.error_spectrum();
  const std::size_t stride = fft.stride();
  const std::size_t end = layout_.bin(std::min(6400.0, 0.4 * layout_.sample_rate));
  float evidence = 0, information = 0;
  double slope_power = tiny_power, concentration = square(tiny_power);
  for (std::size_t k = 1; k < end; ++k) {
    const auto bin = static_cast<float>(k);
    const float weight = bin / (filter.error_power()[k] + 0.1F * filter.uncertainty()[k]);
    evidence += weight * (error[k] * echo[stride + k] - error[stride + k] * echo[k]);
    information += weight * bin * fft.power(echo, k);
    slope_power += bin * bin * fft.power(echo, k);
    concentration += square(bin * bin * fft.power(echo, k));
  }
  // A tone cannot tell a slip from a change in the room's phase at its one frequency.
  const double bins = square(slope_power) / concentration;
  follow(usual_bins_, std::min(bins, 30.0), 0.01);
  const bool tonal = usual_bins_ < least_usual_bins;
  // What the first few notes of a tune suggested must not last.
  if (tonal && !has_measured()) follow(rate_, guess_, 0.02);
  if (tonal || bins < least_bins) return coast();
  ++measured_blocks_;
  const double radians = std::numbers::pi / static_cast<double>(layout_.block);
  // The echo's spectrum covers two blocks and the error's one, hence the half.
  return correct(independence * radians * evidence, independence * square(radians) * information / 2);
}

// One step of the Kalman filter. The measured slip is evidence / precision.
double DriftTracker::correct(double evidence, double precision) {
  slip_variance_ += 2 * covariance_ + rate_variance_ + square(jitter_ms * layout_.sample_rate / 1000);
  covariance_ += rate_variance_;
  // Errors that keep their sign show that the rate is further off than it was thought to be.
  follow(bias_, evidence / std::sqrt(precision + 1e-9), 0.02);
  rate_variance_ +=
      square((ppm_change + ppm_per_bias * std::max(std::abs(bias_) - chance_bias, 0.0)) * one_ppm_);
  const double shrink = 1 / (1 + slip_variance_ * precision);
  const double surprise = evidence * shrink;
  const double slip = std::clamp(slip_variance_ * surprise, -0.5, 0.5);
  rate_ = std::clamp(rate_ + covariance_ * surprise, -most_ppm * one_ppm_, most_ppm * one_ppm_);
  rate_variance_ -= square(covariance_) * precision * shrink;
  covariance_ *= shrink;
  slip_variance_ *= shrink;
  return slip + rate_;
}

}  // namespace thalweg::echo
