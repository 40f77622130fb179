#pragma once
#include "echo/far_spectra.hpp"
#include "echo/filter_kernel.hpp"

namespace thalweg::echo {

/// What a filter believes about rooms.
struct Temperament {
  float step = 1;          ///< Multiplies the Kalman gain.
  float caution = 1;       ///< Multiplies the error's power, which stands for the near end's.
  float confidence = 0;    ///< The share of the ideal fall in variance that a block earns.
  float wander = 0;        ///< As in `Correction`.
  float restlessness = 0;  ///< The share of the prior that is added to the variance in each block.
};

/// A partitioned overlap-save filter in which each weight has a variance (a frequency-domain Kalman filter,
/// after Enzner and Vary, 2006). That sets the step down the bowl of squared error, bin by bin:
///   W <- W + P X* E / (Σ P |X|² + near-end power),
/// which is long while the path is unknown, and short while someone talks at the near end.
class KalmanFilter {
 public:
  KalmanFilter(const Layout& layout, Fft& fft, const FarSpectra& far, Temperament temperament);

  /// Predicts the echo in a block, and keeps the error.
  void predict(ConstSamples mic);
  /// Learns from the last error. `prior` has a variance for each partition, of which the share `alarm` is
  /// added to the filter's own.
  void correct(ConstSamples prior, float alarm);

  /// Raises each variance to at least `share` of the prior.
  void doubt(ConstSamples prior, float share);
  /// Sets each variance to the prior.
  void restart(ConstSamples prior);
  void forget_path();
  /// Moves the weights of each bin by its share of the way to the other filter's.
  void approach(const KalmanFilter& other, ConstSamples shares);
  /// Moves the taps earlier by so many samples, or later for a negative number.
  void advance(long samples);
  /// The taps in time. `taps` has room for every partition.
  void copy_taps(Fft& fft, Samples taps, Samples scratch) const;

  const Floats& echo_spectrum() const { return echo_; }
  const Floats& error_spectrum() const { return error_spectrum_; }
  const Floats& error_power() const { return error_power_; }
  const Floats& uncertainty() const { return uncertainty_; }
  ConstSamples error() const { return ConstSamples(error_).last(block_); }

 private:
  float* weights_of(std::size_t partition) { return &weights_[partition * 2 * fft_.stride()]; }
  void constrain(std::size_t partition);

  std::size_t block_;
  Fft& fft_;
  Temperament temperament_;
  Floats weights_;
  Floats variances_;
  Partitions path_;
  Floats echo_;
  Floats uncertainty_;
  Floats error_;  ///< A block of zeros, and then the error.
  Floats error_spectrum_;
  Floats error_power_;
  Floats expected_power_;
  Floats scratch_;
  Floats window_;
  Floats taps_;
  std::size_t blocks_ = 0;
};

/// error <- mic - echo, except that a clipped sample agrees with any echo beyond it.
void subtract_echo(ConstSamples mic, ConstSamples echo, Samples error);

}  // namespace thalweg::echo
