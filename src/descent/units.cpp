// The part of Sampler that finds the units of parameters that start at zero.
#include <numeric>

#include "descent/sampler.hpp"

namespace thalweg {
namespace {

// A unit is the distance over which the loss would change by a tenth, carried on from this share of it.
constexpr double probed_share = 1e-3;
constexpr double unit_over_probe = 100;
constexpr double tolerated = 30;

}  // namespace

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

  const Vector probes = probes_of_zeros();
  Vector x = start_.x;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] != 0) continue;
    set_unit(i,
             probes[i] != 0 ? std::min(room(i), unit_over_probe * std::abs(probes[i])) : unit_of_zero(x, i));
  }
}

double Sampler::room(std::size_t i) const { return std::max(bounds_.high(i), -bounds_.low(i)); }

// All at once: each slope gives a length, which shrinks if the slope changes much over it. Zero where that
// fails.
Vector Sampler::probes_of_zeros() {
  constexpr int most_rounds = 6;
  const std::size_t n = start_.size();
  const double wanted = probed_share * std::abs(start_.loss);
  Vector probes(n), x(n), slopes(n), bends(n);
  if (!has_gradient() || std::ranges::count(start_.x, 0.0) < 3) return probes;
  Vector first_slopes = start_.gradient;
  if (std::ranges::count(start_.held, 1) > 0) loss_and_gradient(x = start_.x, first_slopes);
  Random signs = random();
  for (std::size_t i = 0; i < n; ++i) {
    const double length = std::min(wanted / std::abs(first_slopes[i]), room(i));
    const double side =
        bounds_.high(i) == -bounds_.low(i) ? signs.normal() : bounds_.high(i) + bounds_.low(i);
    if (start_.x[i] == 0 && first_slopes[i] != 0 && std::isnormal(length))
      probes[i] = std::copysign(length, side);
  }
  for (int round = 0; round < most_rounds && max_abs(probes) > 0; ++round) {
    step_from(x, start_.x, 1, probes);
    const double change = std::abs(loss_and_gradient(x, slopes) - start_.loss);
    for (std::size_t i = 0; i < n; ++i) bends[i] = std::abs(probes[i] * (slopes[i] - first_slopes[i]));
    if (!all_finite(bends) || !std::isfinite(change)) break;
    const double worst = max_abs(bends);
    if (worst <= tolerated * wanted) {
      // A loss that has levelled off out there bends little, but does not follow its slopes either.
      const double foretold = std::abs(dot(probes, slopes) + dot(probes, first_slopes)) / 2;
      bool followed = std::abs(change - foretold) <= wanted + 0.3 * std::reduce(bends.begin(), bends.end());
      for (std::size_t i = 0; i < n; ++i) followed = followed && (probes[i] == 0 || slopes[i] != 0);
      if (followed) return probes;
      break;
    }
    // A probe that is far too long also bends the slopes of the others.
    for (std::size_t i = 0; i < n; ++i) {
      if (bends[i] > std::max(wanted, 1e-3 * worst))
        probes[i] *= std::max(std::sqrt(wanted / bends[i]), 1e-6);
    }
  }
  return Vector(n);
}

double Sampler::unit_of_zero(Span x, std::size_t i) {
  const double wanted = probed_share * std::abs(start_.loss);
  const double room = this->room(i);
  if (wanted == 0 || room == 0) return room > 0 ? std::min(room, 1.0) : 1;
  const double side = room == bounds_.high(i) ? 1 : -1;
  double length = std::min(1e-3, room), last_change = 0;
  bool growing = false;
  int turns = 0;
  for (int attempt = 0; attempt < 100 && length < 1e20; ++attempt) {
    const double change = std::abs(loss_along(x, i, side * length) - start_.loss);
    if (change == 0 && length >= 1) return std::min(room, 1.0);
    if (change <= tolerated * wanted && (change >= wanted / tolerated || length == room)) break;
    const double factor = std::isfinite(change) ? std::pow(wanted / change, 0.75) : 0;
    // To overshoot both ways means a jump, and to stop growing means that the loss has levelled off.
    if (attempt > 0 && (factor > 1) != growing && ++turns == 2) break;
    if (growing && attempt > 0 && factor > 1 && change < 2 * last_change) return std::min(room, length / 1e3);
    growing = factor > 1;
    last_change = change;
    length = std::min(room, length * std::clamp(factor, 1e-3, 1e3));
  }
  return std::min(room, unit_over_probe * length);
}

}  // namespace thalweg
