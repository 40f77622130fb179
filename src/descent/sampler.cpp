#include "descent/sampler.hpp"

#include <bit>
#include <cstdint>

#include <thalweg/base/error.hpp>

namespace thalweg {

Sampler::Sampler(const Objective& objective, const Bounds& bounds, ConstSpan start, std::uint64_t seed)
    : objective_(objective),
      bounds_(bounds),
      start_{{start.begin(), start.end()}, Vector(start.size()), not_a_number, {}},
      seed_(seed),
      looks_single_(!objective.exact) {
  if (start.empty()) throw Error("The start has no parameters.");
  if (!has_loss() && !has_gradient()) throw Error("The objective has neither a loss nor a gradient.");
  if (!bounds.empty()) start_.held.resize(start.size());
  if (!all_finite(start)) return;
  if (has_gradient()) {
    evaluate(start_);
    return;
  }
  step_factors_.assign(start.size(), 1);
  start_.loss = loss(start_.x);
  if (!std::isfinite(start_.loss)) return;
  measure_units();
  tune_differences(start_);
}

void Sampler::evaluate(Sample& sample) {
  sample.loss = loss_and_gradient(sample.x, sample.gradient);
  for (std::size_t i = 0; i < sample.held.size(); ++i) {
    sample.held[i] = static_cast<char>(bounds_.holds(i, sample.x[i], sample.gradient[i]));
    if (sample.is_held(i)) sample.gradient[i] = 0;
  }
}

double Sampler::loss_and_gradient(Span x, Span gradient) {
  bounds_.project(x);
  if (objective_.loss_and_gradient) return noted(objective_.loss_and_gradient(x, gradient));
  const double value = noted(objective_.loss ? objective_.loss(x) : 0);
  if (!std::isfinite(value)) {
    std::fill(gradient.begin(), gradient.end(), not_a_number);
  } else if (objective_.gradient) {
    objective_.gradient(x, gradient);
  } else {
    for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] = slope_by_differences(x, value, i);
  }
  return value;
}

double Sampler::loss(Span x) {
  if (objective_.loss) {
    bounds_.project(x);
    return noted(objective_.loss(x));
  }
  unused_gradient_.resize(x.size());
  return loss_and_gradient(x, unused_gradient_);
}

void Sampler::count(std::size_t evaluations) {
  evaluations_ += evaluations;
  if (watch_) watch_();
}

double Sampler::noted(double loss) {
  count(1);
  if (loss == -infinity) saw_minus_infinity_ = true;
  if (looks_single_ && std::isfinite(loss)) {
    // A float fills the top 23 of a double's 52 fraction bits. Round numbers, which fill fewer, prove
    // nothing.
    const int unused_bits = std::countr_zero(std::bit_cast<std::uint64_t>(loss));
    looks_single_ = unused_bits >= 29;
    saw_many_digits_ = saw_many_digits_ || unused_bits < 34;
  }
  return loss;
}

double Sampler::gradient_precision() const {
  return has_gradient() ? precision() : std::cbrt(precision() * precision());
}

double Sampler::loss_along(Span x, std::size_t i, double value) {
  const double kept = std::exchange(x[i], value);
  const double result = loss(x);
  x[i] = kept;
  return result;
}

double Sampler::first_scale() const {
  double sum = std::abs(start_.loss);
  for (std::size_t i = 0; i < start_.size(); ++i) sum += std::abs(start_.gradient[i]) * unit(i);
  return sum;
}

}  // namespace thalweg
