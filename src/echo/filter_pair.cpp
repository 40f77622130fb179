#include "echo/filter_pair.hpp"

#include <algorithm>

namespace thalweg::echo {
namespace {

constexpr Temperament steady_temperament{
    .step = 0.7F, .caution = 24, .confidence = 0.4F, .wander = 1e-5F, .restlessness = 1e-8F};
constexpr Temperament quick_temperament{
    .step = 1.3F, .caution = 9, .confidence = 0.3F, .wander = 1e-3F, .restlessness = 1e-6F};

/// Bins on either side that share in the choice of a bin's blend.
constexpr std::size_t blend_reach = 4;
/// Blocks between two choices of the blend.
constexpr std::size_t blend_period = 4;
/// While the quick filter leaves less than this share of the steady one's error,
constexpr float clear_lead = 0.8F;
/// the steady one moves up to this share of the way to it at each choice.
constexpr float pull = 0.13F;
/// The prior variance of the first partitions, over the gain of the whole path.
constexpr float first_variance = 1.2F;
/// The share of the prior that a changed room can add in one block.
constexpr float loudest_alarm = 0.2F;

}  // namespace

FilterPair::FilterPair(const Layout& layout, Fft& fft, const FarSpectra& far)
    : layout_(layout),
      fft_(fft),
      steady_(layout, fft, far, steady_temperament),
      quick_(layout, fft, far, quick_temperament),
      prior_(layout.partitions()),
      blend_(fft.bins()),
      advantage_(fft.bins() + 2 * blend_reach),
      contrast_(fft.bins() + 2 * blend_reach),
      spectrum_(fft.make_spectrum()),
      window_(fft.size()) {}

void FilterPair::cancel(ConstSamples mic, Samples error) {
  steady_.predict(mic);
  quick_.predict(mic);
  const std::size_t bins = fft_.bins(), stride = fft_.stride();
  for (const std::size_t part : {std::size_t{0}, stride}) {
    const float* steady = &steady_.echo_spectrum()[part];
    const float* quick = &quick_.echo_spectrum()[part];
    for (std::size_t k = 0; k < bins; ++k)
      spectrum_[part + k] = steady[k] + blend_[k] * (quick[k] - steady[k]);
  }
  fft_.inverse(spectrum_.data(), window_.data());
  subtract_echo(mic, ConstSamples(window_).last(mic.size()), error);

  steady_.correct(prior_, 0);
  quick_.correct(prior_, alarm(mic));
  weigh_errors();
  if (++blocks_ % blend_period == 0) {
    choose_blend();
    if (quick_energy_ < clear_lead * steady_energy_) teach_steady();
  }
}

// A near voice has nothing in common with the predicted echo. An error that has shows that the room changed.
float FilterPair::alarm(ConstSamples mic) {
  constexpr float rate = 0.05F;
  const float error = energy(steady_.error());
  const float shared = inner(mic, steady_.error()) - error;
  const float echo = std::max(energy(mic) - error - 2 * shared, 0.0F);
  const float weight = 1 / std::sqrt(error + echo + tiny_power);
  follow(error_by_echo_, weight * shared + tiny_power, rate);
  follow(error_energy_, weight * error + tiny_power, rate);
  follow(echo_energy_, weight * echo + tiny_power, rate);
  const float slope = error_by_echo_ / echo_energy_;
  const float coherence = std::min(slope * error_by_echo_ / error_energy_, 1.0F);
  return loudest_alarm * coherence * coherence * std::min(slope * slope, 1.0F);
}

// The blend b that minimises |steady - b (steady - quick)|² over the recent errors. Loud blocks are weighted
// down, or a burst of near speech would decide it.
void FilterPair::weigh_errors() {
  constexpr float rate = 0.012F;
  const std::size_t bins = fft_.bins(), stride = fft_.stride();
  const float* steady = steady_.error_spectrum().data();
  const float* quick = quick_.error_spectrum().data();
  for (std::size_t k = 0; k < bins; ++k) {
    const float real = steady[k] - quick[k], imaginary = steady[stride + k] - quick[stride + k];
    const float shared = steady[k] * real + steady[stride + k] * imaginary;
    const float apart = real * real + imaginary * imaginary;
    const float powers = fft_.power(steady_.error_spectrum(), k) + fft_.power(quick_.error_spectrum(), k);
    const float weight = 1 / std::sqrt(powers + tiny_power);
    spectrum_[k] = weight * shared + tiny_power;
    spectrum_[stride + k] = weight * apart + 2 * tiny_power;
  }
  for (std::size_t k = 0; k < bins; ++k) follow(advantage_[blend_reach + k], spectrum_[k], rate);
  for (std::size_t k = 0; k < bins; ++k) follow(contrast_[blend_reach + k], spectrum_[stride + k], rate);
  follow(steady_energy_, energy(steady_.error()) + tiny_power, 0.05F);
  follow(quick_energy_, energy(quick_.error()) + tiny_power, 0.05F);
}

void FilterPair::choose_blend() {
  for (std::size_t k = 0; k < blend_.size(); ++k) {
    float advantage = 0, contrast = tiny_power;
    for (std::size_t j = 0; j <= 2 * blend_reach; ++j) {
      const auto weight = static_cast<float>(1 + std::min(j, 2 * blend_reach - j));
      advantage += weight * advantage_[k + j];
      contrast += weight * contrast_[k + j];
    }
    blend_[k] = std::min(std::max(advantage / contrast, 0.0F), 1.0F);
  }
}

void FilterPair::teach_steady() {
  const Samples shares = Samples(window_).first(blend_.size());
  for (std::size_t k = 0; k < shares.size(); ++k) shares[k] = pull * std::max(2 * blend_[k] - 1, 0.0F);
  steady_.approach(quick_, shares);
}

void FilterPair::expect(float gain, bool known) {
  const float decay_db = known ? 34 : 20;  // Over the tail.
  gain_ = gain;
  for (std::size_t p = 0; p < prior_.size(); ++p) {
    const float elapsed = std::max(static_cast<float>(p) - 1.5F, 0.0F) / static_cast<float>(prior_.size());
    prior_[p] = first_variance * gain * std::pow(10.0F, -decay_db * elapsed / 10);
  }
  steady_.restart(prior_);
  quick_.restart(prior_);
}

void FilterPair::doubt(float missed_gain) { quick_.doubt(prior_, missed_gain / gain_); }

void FilterPair::forget_path() {
  steady_.forget_path();
  quick_.forget_path();
}

void FilterPair::advance(long samples) {
  steady_.advance(samples);
  quick_.advance(samples);
}

}  // namespace thalweg::echo
