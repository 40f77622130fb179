#pragma once
#include "echo/kalman_filter.hpp"

namespace thalweg::echo {

/// Follows the slip between the loudspeaker's clock and the microphone's. An echo y that comes τ samples
/// later than predicted leaves the error -τ y', so regressing the error on y' measures τ. A Kalman filter
/// over the slip and its rate smooths those measurements.
class DriftTracker {
 public:
  static constexpr double most_ppm = 1200;

  /// It pulls in from a guess that is up to about 500 ppm off.
  explicit DriftTracker(const Layout& layout, double guess_ppm = 0);

  /// The samples to add to the delay before the next block, given the filter's error in this one.
  double measure(const KalmanFilter& filter, const Fft& fft);
  /// The same for a block with nothing to measure.
  double coast() const { return rate_; }
  /// Positive where the echo comes later and later.
  double parts_per_million() const { return rate_ / one_ppm_; }
  /// Whether the figure rests on enough broadband sound.
  bool has_measured() const { return measured_blocks_ >= layout_.blocks(2000); }

 private:
  double correct(double evidence, double precision);

  Layout layout_;
  double one_ppm_;  ///< In samples a block.
  double guess_;
  double rate_;        ///< Samples a block.
  double usual_bins_;  ///< The running mean of the number of bins over which the echo is spread.
  std::size_t measured_blocks_ = 0;
  double bias_ = 0;  ///< The running mean of the measured slip, in standard errors.
  double slip_variance_ = 0;
  double covariance_ = 0;
  double rate_variance_;
};

}  // namespace thalweg::echo
