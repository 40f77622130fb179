#pragma once
#include <vector>

#include "echo/fft.hpp"
#include "echo/layout.hpp"

namespace thalweg::echo {

/// The far end as each partition of the filter meets it: delayed by any number of samples, whole or not,
/// and transformed two blocks at a time.
class FarSpectra {
 public:
  /// The longest delay, which leaves a slow clock room to add to the longest that is searched for.
  static constexpr double longest_delay_ms = 2000;

  FarSpectra(const Layout& layout, Fft& fft);

  void push(ConstSamples block, double delay);
  /// Transforms all that the partitions hold again, after a jump in the delay.
  void realign(double delay);

  /// A spectrum for each partition, the newest first.
  const float* const* spectra() const { return spectra_.data(); }
  /// The energy of a block, as a mean over the partitions.
  float mean_energy() const;

 private:
  void transform(std::size_t partition, double delay);

  Layout layout_;
  Fft& fft_;
  std::size_t kept_;  ///< Samples of the past that may be needed.
  Floats history_;    ///< Zero from `end_` on.
  std::size_t end_;
  Floats window_;
  Floats storage_;
  std::vector<float*> spectra_;
  std::vector<float> energies_;
};

}  // namespace thalweg::echo
