#include "echo/kalman_filter.hpp"

#include <algorithm>

namespace thalweg::echo {

void subtract_echo(ConstSamples mic, ConstSamples echo, Samples error) {
  for (std::size_t i = 0; i < mic.size(); ++i) {
    const float difference = mic[i] - echo[i];
    error[i] = (is_clipped(mic[i]) & (difference * mic[i] < 0)) ? 0 : difference;
  }
}

KalmanFilter::KalmanFilter(const Layout& layout, Fft& fft, const FarSpectra& far, Temperament temperament)
    : block_(layout.block),
      fft_(fft),
      temperament_(temperament),
      weights_(layout.partitions() * 2 * fft.stride()),
      variances_(layout.partitions() * fft.stride()),
      path_{layout.partitions(), fft.bins(), fft.stride(), far.spectra(), weights_.data(), variances_.data()},
      echo_(fft.make_spectrum()),
      uncertainty_(fft.stride()),
      error_(fft.size()),
      error_spectrum_(fft.make_spectrum()),
      error_power_(fft.stride()),
      expected_power_(fft.stride() + 2 * spill_reach),
      scratch_(5 * fft.stride() + 3 * line_floats),
      window_(fft.size()),
      taps_(layout.partitions() * layout.block) {}

void KalmanFilter::predict(ConstSamples mic) {
  predict_echo(path_, echo_.data(), uncertainty_.data());
  fft_.inverse(echo_.data(), window_.data());
  subtract_echo(mic, ConstSamples(window_).last(block_), Samples(error_).last(block_));
  fft_.forward(error_.data(), error_spectrum_.data());
}

void KalmanFilter::correct(ConstSamples prior, float alarm) {
  const Temperament temperament = temperament_;
  for (std::size_t k = 0; k < path_.bins; ++k) {
    follow(error_power_[k], fft_.power(error_spectrum_, k) + tiny_power, 0.4F);
    expected_power_[spill_reach + k] = uncertainty_[k] + temperament.caution * error_power_[k];
  }
  correct_path(path_, {.error = error_spectrum_.data(),
                       .expected_power = &expected_power_[spill_reach],
                       .step = temperament.step,
                       .confidence = temperament.confidence,
                       .wander = temperament.wander,
                       .prior = prior.data(),
                       .prior_share = temperament.restlessness + alarm,
                       .scratch = scratch_.data()});

  // The taper keeps most of a step off the taps that wrap around, so it is enough to clear one partition
  // every other block. The first few, which hold the direct sound, get one turn in four.
  if (++blocks_ % 2 != 0) return;
  const std::size_t turn = blocks_ / 2;
  constrain((turn % 4 == 0 ? turn / 4 % 4 : turn - turn / 4) % path_.count);
}

void KalmanFilter::constrain(std::size_t partition) {
  fft_.inverse(weights_of(partition), window_.data());
  std::ranges::fill(Samples(window_).last(block_), 0.0F);
  fft_.forward(window_.data(), weights_of(partition));
}

void KalmanFilter::doubt(ConstSamples prior, float share) {
  for (std::size_t p = 0; p < path_.count; ++p) {
    const float least = share * prior[p];
    for (float& variance : Samples(variances_).subspan(p * path_.stride, path_.bins)) {
      variance = std::max(variance, least);
    }
  }
}

void KalmanFilter::restart(ConstSamples prior) {
  std::ranges::fill(variances_, 0.0F);
  doubt(prior, 1);
}

void KalmanFilter::forget_path() { std::ranges::fill(weights_, 0.0F); }

void KalmanFilter::approach(const KalmanFilter& other, ConstSamples shares) {
  for (std::size_t row = 0; row < weights_.size(); row += path_.stride) {
    for (std::size_t k = 0; k < path_.bins; ++k)
      follow(weights_[row + k], other.weights_[row + k], shares[k]);
  }
}

void KalmanFilter::advance(long samples) {
  copy_taps(fft_, taps_, window_);
  const long length = std::ssize(taps_), block = static_cast<long>(block_);
  std::ranges::fill(window_, 0.0F);
  for (long start = 0; start < length; start += block) {
    for (long i = 0; i < block; ++i) {
      const long from = start + i + samples;
      window_[i] = from >= 0 && from < length ? taps_[from] : 0;
    }
    fft_.forward(window_.data(), weights_of(start / block));
  }
}

void KalmanFilter::copy_taps(Fft& fft, Samples taps, Samples scratch) const {
  for (std::size_t p = 0; p < path_.count; ++p) {
    fft.inverse(&weights_[p * 2 * path_.stride], scratch.data());
    std::ranges::copy(scratch.first(block_), &taps[p * block_]);
  }
}

}  // namespace thalweg::echo
