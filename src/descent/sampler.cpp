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
    for (std::size_t i = 0; i < x.size(); ++i) gradient[i] = slope_by_differences(x, value, i);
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

double Sampler::noted(double loss) {
  ++evaluations_;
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

void Sampler::set_unit(std::size_t i, double length) {
  if (units_.empty()) {
    Vector units(start_.size());
    for (std::size_t j = 0; j < units.size(); ++j) units[j] = unit(j);
    units_ = std::move(units);
  }
  units_[i] = length;
}

void Sampler::measure_units() {
  if (std::exchange(units_measured_, true) || !has_loss() || start_.size() > most_measured) return;
  if (std::find(start_.x.begin(), start_.x.end(), 0.0) == start_.x.end()) return;

  Vector x = start_.x;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] == 0) set_unit(i, unit_of_zero(x, i));
  }
}

// The distance over which the loss would change by its own size, carried on from a change of a thousandth.
double Sampler::unit_of_zero(Span x, std::size_t i) {
  const double wanted = 1e-3 * std::abs(start_.loss);
  const double room = std::max(bounds_.high(i), -bounds_.low(i));
  if (wanted == 0 || room == 0) return room > 0 ? std::min(room, 1.0) : 1;
  const double side = room == bounds_.high(i) ? 1 : -1;
  double length = std::min(1e-3, room), last_change = 0;
  bool growing = false;
  int turns = 0;
  for (int attempt = 0; attempt < 100 && length < 1e20; ++attempt) {
    const double change = std::abs(loss_along(x, i, side * length) - start_.loss);
    if (change == 0 && length >= 1) return std::min(room, 1.0);
    if (change <= 30 * wanted && (change >= wanted / 30 || length == room)) break;
    const double factor = std::isfinite(change) ? std::pow(wanted / change, 0.75) : 0;
    // To overshoot both ways means a jump, and to stop growing means that the loss has levelled off.
    if (attempt > 0 && (factor > 1) != growing && ++turns == 2) break;
    if (growing && attempt > 0 && factor > 1 && change < 2 * last_change) return std::min(room, length / 1e3);
    growing = factor > 1;
    last_change = change;
    length = std::min(room, length * std::clamp(factor, 1e-3, 1e3));
  }
  return std::min(room, 100 * length);
}

}  // namespace thalweg
