#pragma once
#include "echo/kalman_filter.hpp"

namespace thalweg::echo {

/// Follows the slip between the loudspeaker's clock and the microphone's. An echo y that comes τ samples
/// later than predicted leaves the error -τ y', so regressing the error on y' measures τ. A Kalman filter
/// over the slip and its rate smooths those measurements.
class DriftTracker {
 public:
  static constexpr double most_ppm = 1200;

  explicit DriftTracker(const Layout& layout);

  /// The samples to add to the delay before the next block, given the filter's error in this one.
  double measure(const KalmanFilter& filter, const Fft& fft);
  /// The same for a block with nothing to measure.
  double coast() const { return rate_; }
  /// Positive where the echo comes later and later.
  double parts_per_million() const { return rate_ / one_ppm_; }

 private:
  Layout layout_;
  double one_ppm_;   ///< In samples a block.
  double rate_ = 0;  ///< Samples a block.
  double bias_ = 0;  ///< The running mean of the measured slip, in standard errors.
  double slip_variance_ = 0;
  double covariance_ = 0;
  double rate_variance_;
};

}  // namespace thalweg::echo
