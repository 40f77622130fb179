#pragma once
#include <cstddef>
#include <optional>

#include <thalweg/base/vector.hpp>

namespace thalweg {

struct LmsOptions {
  std::size_t taps = 32;
  /// Divides each step by the energy of the inputs in the filter (NLMS).
  bool normalized = false;
  /// Finite and positive. By default 1/2 for NLMS, and for LMS 1/2 over the most energy that the filter has
  /// yet held, which cannot diverge.
  std::optional<double> rate;
  /// Added to the power that a step is divided by, so that near silence does not make it huge.
  double power_floor = 1e-5;
};

/// Throws an Error that names an option that is out of range, and its value.
void validate(const LmsOptions& options);

/// The least-mean-squares filter (Widrow and Hoff, 1960): a step down the squared error of each sample,
///   e = desired - w·x,   w <- w + rate e x,
/// where x holds the latest inputs, the newest first. On steady signals w tends to the Wiener solution.
class LmsFilter {
 public:
  /// Validates the options, and allocates once.
  explicit LmsFilter(const LmsOptions& options);

  /// Returns e, from before the step. A value that is not finite counts as a silent input, or as no
  /// desired value, for which the error is 0. Never allocates.
  double step(double input, double desired);
  /// Sets the weights to zero.
  void reset();

  ConstSpan weights() const { return weights_; }
  /// The rate in use.
  double rate() const;

 private:
  double least_energy() const { return options_.power_floor * static_cast<double>(options_.taps); }

  LmsOptions options_;
  Vector weights_;
  Vector inputs_;  ///< A ring, held twice so that the latest inputs always lie side by side.
  std::size_t newest_ = 0;
  double energy_ = 0;
  double most_energy_ = 0;
};

/// NLMS is stable below this rate, whatever the signal.
inline constexpr double nlms_rate_limit = 2;

/// The rate past which the mean squared error of LMS grows without end on a Gaussian input with the
/// spectrum of this one: the root of Σ rate λ / (1 - rate λ) = 2 (Feuer and Weinstein, 1985), with the
/// spectrum at `taps` frequencies for the eigenvalues λ. For white noise it is 2 / ((taps + 2) power).
/// Infinite for silence.
double lms_rate_limit(ConstSpan input, std::size_t taps);

}  // namespace thalweg
