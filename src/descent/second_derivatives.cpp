#include "descent/second_derivatives.hpp"

namespace thalweg {
namespace {

// Up to here the two halves of a Hessian are worth comparing, whatever they cost.
constexpr std::size_t most_measured_twice = 4;

}  // namespace

SecondDerivatives::SecondDerivatives(Sampler& sampler)
    : sampler_(sampler),
      direction_(sampler.start().size()),
      x_(direction_),
      gradient_(direction_),
      axis_(direction_) {}

double SecondDerivatives::accuracy() const {
  return sampler_.has_curvature() ? 16 * sampler_.precision() : 4 * std::sqrt(sampler_.gradient_precision());
}

bool SecondDerivatives::affordable() const {
  // From a loss alone the cost is n² evaluations.
  return x_.size() <= (sampler_.has_gradient() ? Sampler::most_measured : Sampler::most_measured / 3);
}

bool SecondDerivatives::fits(const Sample& at, double length) const {
  for (std::size_t i = 0; i < at.held.size(); ++i) {
    const double value = at.x[i] + length * direction_[i];
    if (value != sampler_.bounds().clamp(i, value)) return false;
  }
  return true;
}

void SecondDerivatives::product(const Sample& at, ConstSpan sizes, ConstSpan v, Span out, bool central) {
  copy(direction_, v);
  for (std::size_t i = 0; i < at.held.size(); ++i) direction_[i] = at.is_held(i) ? 0 : v[i];

  if (const auto& exact = sampler_.objective().hessian_product) {
    sampler_.count(1);
    exact(at.x, direction_, out);
  } else if (const double reach = relative_length(direction_, sizes); reach == 0) {
    std::ranges::fill(out, 0);
  } else {
    const double precision = sampler_.gradient_precision();
    double length = std::cbrt(precision) / reach;
    central = central && fits(at, length) && fits(at, -length);
    if (!central) length = 4 * std::sqrt(precision) / reach;
    if (!fits(at, length)) length = -length;
    step_from(x_, at.x, length, direction_);
    sampler_.loss_and_gradient(x_, out);
    if (central) {
      step_from(x_, at.x, -length, direction_);
      sampler_.loss_and_gradient(x_, gradient_);
    }
    add_scaled(out, -1, ConstSpan(central ? gradient_ : at.gradient).first(out.size()));
    scale(out, 1 / (central ? 2 * length : length));
  }
  for (std::size_t i = 0; i < out.size() && !at.held.empty(); ++i) out[i] = at.is_held(i) ? 0 : out[i];
}

double SecondDerivatives::measure(const Sample& at, ConstSpan sizes, Matrix& hessian) {
  const std::size_t n = at.size();
  if (const auto& whole = sampler_.objective().hessian) {
    sampler_.count(1);
    whole(at.x, hessian);
  } else {
    // From a loss alone each entry has its own cost, so half of them will do.
    const bool half = !sampler_.has_gradient() && !sampler_.has_curvature() && n > most_measured_twice;
    for (std::size_t i = 0; i < n; ++i) {
      axis_[i] = 1;
      product(at, sizes, axis_, hessian.row(i).first(half ? i + 1 : n));
      axis_[i] = 0;
      for (std::size_t j = 0; half && j < i; ++j) hessian(j, i) = hessian(i, j);
    }
  }
  double asymmetry = 0;
  for (std::size_t i = 0; i < n; ++i) {
    if (at.is_held(i)) hessian(i, i) = 0;
    gradient_[i] = std::sqrt(std::abs(hessian(i, i)));
    for (std::size_t j = 0; j < i; ++j) {
      const bool held = at.is_held(i) || at.is_held(j);
      const double mean = held ? 0 : hessian(i, j) / 2 + hessian(j, i) / 2;
      const double gap = std::abs(hessian(i, j) - mean),
                   against = gradient_[i] * gradient_[j] + std::abs(mean);
      if (!held && gap > asymmetry * against) asymmetry = std::min(gap / against, 1.0);
      hessian(i, j) = hessian(j, i) = mean;
    }
  }
  return all_finite(hessian.values()) ? asymmetry : infinity;
}

Vector sizes_at(const Sampler& sampler, ConstSpan x) {
  Vector sizes(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) sizes[i] = sampler.size(i, x[i]);
  return sizes;
}

Vector spans_at(const Sampler& sampler, ConstSpan x) {
  Vector spans(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) spans[i] = sampler.span(i, x[i]);
  return spans;
}

double relative_length(ConstSpan move, ConstSpan sizes) {
  double longest = 0;
  for (std::size_t i = 0; i < move.size(); ++i) {
    if (std::isnan(move[i])) return infinity;
    if (std::abs(move[i]) > longest * sizes[i]) longest = std::abs(move[i]) / sizes[i];
  }
  return longest;
}

}  // namespace thalweg
