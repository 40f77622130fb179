#include "minimize/evidence.hpp"

#include "diagnosis/check.hpp"
#include "diagnosis/figures.hpp"

namespace thalweg {

bool Evidence::at_minimum() const { return finding && is_at_minimum(sampler, point.x, *finding); }

Measured Evidence::measure(const Sample& at) const {
  Options setting{.method = options.method,
                  .momentum = options.momentum,
                  .weight_decay = options.weight_decay,
                  .names = options.names};
  Vector stretch;
  if (rate_stepper != nullptr && options.rate) {
    setting.rate = rate_stepper->rate();
    if (setting.method == "adam") stretch.resize(at.size());
    for (std::size_t i = 0; i < stretch.size(); ++i)
      stretch[i] = 1 / std::sqrt(rate_stepper->rule().divisor(i));
  }
  const std::size_t share = sampler.objective().exact ? Sampler::most_measured : run.evaluations / 2;
  const std::size_t products = std::clamp<std::size_t>(share, 30, Sampler::most_measured);
  Measured measured{spectrum_at(sampler, at, products, std::move(stretch))};
  measured.analysis = analysis_of(at, measured.spectrum, setting);
  return measured;
}

}  // namespace thalweg
