#include "echo/far_spectra.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "echo/filter_kernel.hpp"

namespace thalweg::echo {
namespace {

/// Samples that the interpolation reads on either side. Those still to come count as zero.
constexpr int reach = 20;
using Interpolator = std::array<float, 2 * reach + 1>;

/// A windowed sinc that delays by a fraction of a sample, in [-1/2, 1/2].
Interpolator interpolator(float fraction) {
  constexpr float pi = std::numbers::pi_v<float>;
  Interpolator taps{};
  if (std::abs(fraction) < 1e-6F) {
    taps[reach] = 1;
    return taps;
  }
  const float sine = std::sin(pi * fraction) / pi;
  for (int j = -reach; j <= reach; ++j) {
    const float offset = static_cast<float>(j) + fraction;
    const float parabola = 1 - offset * offset / ((reach + 1) * (reach + 1));
    taps[j + reach] = static_cast<float>(1 - 2 * (j & 1)) * sine / offset * parabola * parabola * parabola;
  }
  return taps;
}

}  // namespace

FarSpectra::FarSpectra(const Layout& layout, Fft& fft)
    : layout_(layout),
      fft_(fft),
      kept_(layout.samples(longest_delay_ms) + (layout.partitions() + 2) * layout.block + reach),
      history_(2 * kept_),
      end_(kept_),
      window_(fft.size()),
      storage_(layout.partitions() * 2 * fft.stride()),
      energies_(layout.partitions()) {
  for (std::size_t p = 0; p < layout.partitions(); ++p) spectra_.push_back(&storage_[p * 2 * fft.stride()]);
}

void FarSpectra::push(ConstSamples block, double delay) {
  if (end_ + block.size() + reach + 2 > history_.size()) {
    std::copy_n(&history_[end_ - kept_], kept_, history_.data());
    std::fill(&history_[kept_], &history_[end_], 0.0F);
    end_ = kept_;
  }
  std::ranges::copy(block, &history_[end_]);
  end_ += block.size();
  std::rotate(spectra_.begin(), spectra_.end() - 1, spectra_.end());
  std::rotate(energies_.begin(), energies_.end() - 1, energies_.end());
  transform(0, delay);
}

void FarSpectra::realign(double delay) {
  for (std::size_t p = 0; p < spectra_.size(); ++p) transform(p, delay);
}

float FarSpectra::mean_energy() const {
  return std::reduce(energies_.begin(), energies_.end()) / static_cast<float>(energies_.size());
}

void FarSpectra::transform(std::size_t partition, double delay) {
  const long whole = std::lround(delay);
  const float* first = &history_[end_ - (partition + 2) * layout_.block - reach] - whole;
  slide(interpolator(static_cast<float>(delay - static_cast<double>(whole))), first, window_);
  energies_[partition] = energy(ConstSamples(window_).last(layout_.block));
  fft_.forward(window_.data(), spectra_[partition]);
}

}  // namespace thalweg::echo
