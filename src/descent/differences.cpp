// The part of Sampler that takes a gradient from a loss alone.
#include "descent/sampler.hpp"

namespace thalweg {

double Sampler::difference_step(std::size_t i, double value) const {
  const double step = step_factors_[i] * std::cbrt(precision()) * std::max(std::abs(value), 0.1 * unit(i));
  return std::max(step, 16 * precision() * std::abs(value));
}

// The slope of the parabola through three points: one on each side or, where a bound or the edge of the
// loss's domain is in the way, two on one side.
Sampler::Difference Sampler::difference(Span x, double loss, std::size_t i, double step) {
  const double here = x[i];
  step = std::min(step, (bounds_.high(i) - bounds_.low(i)) / 4);
  if (step == 0) return {0, 0};
  struct Point {
    double offset;
    double rise;
  };
  const auto at = [&](double offset) -> Point {
    const double value = here + offset;
    return {value - here, value == bounds_.clamp(i, value) ? loss_along(x, i, value) - loss : not_a_number};
  };
  Point a = at(step), b = at(-step);
  if (!std::isfinite(a.rise)) {
    a = at(-2 * step);
  } else if (!std::isfinite(b.rise)) {
    b = at(2 * step);
  }
  const double half_curvature = (a.rise / a.offset - b.rise / b.offset) / (a.offset - b.offset);
  return {a.rise / a.offset - half_curvature * a.offset, 2 * half_curvature * step * step};
}

double Sampler::slope_by_differences(Span x, double loss, std::size_t i) {
  const double step = difference_step(i, x[i]), slope = difference(x, loss, i, step).slope;
  if (!extrapolating_) return slope;
  // Richardson's extrapolation cancels the error of order step².
  const double better = slope + (slope - difference(x, loss, i, 2 * step).slope) / 3;
  return std::isfinite(better) ? better : slope;
}

bool Sampler::tune_differences(Sample& sample) {
  if (has_gradient()) return true;
  bool parabolic = true;
  constexpr double stride = 8;
  const double rounding = precision() * std::abs(sample.loss);
  const double clear_bend = std::pow(precision(), -0.25) * rounding;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const auto step = [&] { return difference_step(i, sample.x[i]); };
    step_factors_[i] = 1;
    Difference wide = difference(sample.x, sample.loss, i, step());
    // Longer while the changes are lost in the rounding of the loss.
    while (std::abs(wide.bend) < clear_bend && std::abs(wide.slope) * step() < 100 * clear_bend &&
           step_factors_[i] * std::cbrt(precision()) < 1e-2) {
      step_factors_[i] *= stride;
      wide = difference(sample.x, sample.loss, i, step());
    }
    // Shorter while that changes the slope by more than rounding can, and by less each time.
    double last_gap = infinity;
    for (int cut = 0; cut < 30; ++cut) {
      const double length = step();
      const Difference narrow = difference(sample.x, sample.loss, i, length / stride);
      const double gap = std::abs(wide.slope - narrow.slope) * length;
      const double harmless =
          100 * rounding + 1e-6 * std::abs(wide.bend) + 1e-7 * std::abs(narrow.slope) * length;
      if (gap <= harmless || gap / length > last_gap) {
        const double miss = std::abs(wide.bend - stride * stride * narrow.bend);
        // The rounding of a huge bend can hide a slope that would take away much of the loss.
        const bool blind =
            rounding > 0 && precision() * precision() * std::abs(wide.bend) > 1e-6 * std::abs(sample.loss);
        parabolic = parabolic && !blind && miss <= 0.1 * std::abs(wide.bend) + 1e3 * rounding;
        break;
      }
      last_gap = std::isfinite(gap) ? gap / length : infinity;
      step_factors_[i] /= stride;
      wide = narrow;
    }
  }
  evaluate(sample);
  return parabolic;
}

}  // namespace thalweg
