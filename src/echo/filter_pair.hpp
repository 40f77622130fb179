#pragma once
#include "echo/kalman_filter.hpp"

namespace thalweg::echo {

/// Two filters of one echo path. The steady one holds through double talk, and the quick one follows a room
/// that changes. Each frequency takes the blend of them that has lately left the least error.
class FilterPair {
 public:
  FilterPair(const Layout& layout, Fft& fft, const FarSpectra& far);

  /// Writes the block's error, as predicted before the block was seen, and then learns from it.
  void cancel(ConstSamples mic, Samples error);

  /// Starts learning afresh, from the taps as they stand, a path with this gain in power. Where the delay is
  /// `known`, the path is expected to die away sooner.
  void expect(float gain, bool known);
  /// Tells the quick filter that echo with this gain in power is being missed.
  void doubt(float missed_gain);
  void forget_path();
  void advance(long samples);

  float expected_gain() const { return gain_; }
  const KalmanFilter& steady() const { return steady_; }

 private:
  float alarm(ConstSamples mic);
  void weigh_errors();
  void choose_blend();
  void teach_steady();

  Layout layout_;
  Fft& fft_;
  KalmanFilter steady_;
  KalmanFilter quick_;
  float gain_ = 0;
  Floats prior_;
  Floats blend_;      ///< The quick filter's share of each bin.
  Floats advantage_;  ///< Running sums of the least-squares fit of the blend.
  Floats contrast_;
  Floats spectrum_;
  Floats window_;
  float steady_energy_ = 0;
  float quick_energy_ = 0;
  float error_by_echo_ = 0;
  float error_energy_ = 0;
  float echo_energy_ = 0;
  std::size_t blocks_ = 0;
};

}  // namespace thalweg::echo
