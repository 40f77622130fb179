#include "minimize/evidence.hpp"

#include "diagnosis/check.hpp"
#include "diagnosis/figures.hpp"

namespace thalweg {
namespace {

// A few products can miss a gentle way down that the check has found.
void add_the_saddle(Spectrum& spectrum, const Sample& at, const Finding& finding) {
  if (spectrum.complete || !spectrum.stretch.empty() || spectrum.values.empty()) return;
  if (!finding.saddle || spectrum.values.front() <= finding.curvature) return;
  spectrum.values.front() = finding.curvature;
  const Span way_down = spectrum.vectors.row(0);
  step_from(way_down, finding.best.x, -1, at.x);
  scale(way_down, 1 / norm(way_down));
}

}  // namespace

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
  if (finding && at.x == point.x) add_the_saddle(measured.spectrum, at, *finding);
  measured.analysis = analysis_of(at, measured.spectrum, setting);
  return measured;
}

}  // namespace thalweg
