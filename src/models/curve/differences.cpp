#include "models/curve/differences.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::curve {
namespace {

// A central difference is best where the second difference is about ∛ε of the first.
constexpr double best_bend_of_doubles = 1e-5;
constexpr int most_step_trials = 8;
// A step that changes the values by more than this share may be too long to go unchecked.
constexpr double most_forward_change = 1e-3;

// After a tiny step, values in double precision all but never fit a float. Throws an Error if they do, and
// returns false if there are too few to tell.
bool shows_double_precision(ConstSpan values, ConstSpan before) {
  std::size_t changed = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == before[i] || values[i] == 0 || !std::isfinite(values[i])) continue;
    if (std::abs(values[i]) > std::numeric_limits<float>::max() || static_cast<float>(values[i]) != values[i])
      return true;
    // A round number, such as a jump gives, proves nothing.
    changed += std::countr_zero(std::bit_cast<std::uint64_t>(values[i])) < 36 ? 1 : 0;
  }
  if (changed >= 4) {
    throw Error(
        "The curve's values are in single precision, which is too coarse for differences. Compute them in "
        "double precision, or give the Jacobian.");
  }
  return false;
}

}  // namespace

Differences::Differences(const CurveFunction& function, std::size_t size, const Bounds& bounds, Span values,
                         Span scratch)
    : function_(function),
      bounds_(bounds),
      point_(size, not_a_number),
      probe_(size),
      values_(values),
      far_(scratch),
      steps_(size),
      reaches_(size) {}

void Differences::evaluate(ConstSpan x, Span values) {
  ++calls_;
  function_.values(x, values);
  for (std::size_t i = 0; i < function_.weights.size(); ++i)
    values[i] = function_.weights[i] == 0 ? 0 : values[i];
}

void Differences::move_to(Vector& point, Span& values) {
  point_.swap(point);
  std::swap(values_, values);
  values_norm_ = norm(values_);
  std::ranges::fill(reaches_, Reach{});
}

Span Differences::change_to(ConstSpan x) {
  evaluate(x, far_);
  add_scaled(far_, -1, values_);
  return far_;
}

// Returns the offset that rounding and the bounds leave.
double Differences::slopes_to(std::size_t j, double offset, Span slopes) {
  copy(probe_, point_);
  probe_[j] = bounds_.clamp(j, point_[j] + offset);
  offset = probe_[j] - point_[j];
  evaluate(probe_, slopes);
  // Once is enough. Later on, large terms that cancel may leave as few digits as a float has.
  if (!in_doubles_ && !function_.jacobian && !function_.observed.empty())
    in_doubles_ = shows_double_precision(slopes, values_);
  add_scaled(slopes, -1, values_);
  scale(slopes, 1 / offset);
  return offset;
}

// The second side is opposite if the bounds allow, and else twice as far.
void Differences::take_first_side(std::size_t j, double step, Span column) {
  const double above = bounds_.high(j) - point_[j], below = point_[j] - bounds_.low(j);
  if (std::min(above, below) < step)
    step = std::copysign(std::min(step, std::max(above, below) / 2), above - below);
  reaches_[j] = {.offset = slopes_to(j, step, column), .forward = true};
}

// The slope of the parabola through the three points. Returns the norm of the second difference.
double Differences::take_second_side(std::size_t j, Span column) {
  const double a = reaches_[j].offset, opposite = point_[j] - a;
  const double b = slopes_to(j, bounds_.clamp(j, opposite) == opposite ? -a : 2 * a, far_);
  add_scaled(far_, -1, column);
  scale(far_, a / (b - a));
  add_scaled(column, -1, far_);
  reaches_[j].forward = false;
  return 2 * std::abs(a) * norm(far_);
}

double Differences::first_step(std::size_t j) const {
  const double magnitude = std::abs(point_[j]);
  const double usual =
      best_bend_of_doubles * std::cbrt(precision / epsilon) * (magnitude > 0 ? magnitude : 1);
  return std::max(steps_[j] > 0 ? steps_[j] : usual, 4 * precision * magnitude);
}

bool Differences::forward(std::size_t j, Span column) {
  if (bounds_.low(j) == bounds_.high(j)) return false;
  take_first_side(j, first_step(j), column);
  const double length = norm(column), change = length * std::abs(reaches_[j].offset);
  return change > 1e5 * precision * (values_norm_ + std::abs(point_[j]) * length) &&
         change < most_forward_change * values_norm_;
}

bool Differences::straight(std::size_t j, double step, Span column) {
  if (bounds_.low(j) == bounds_.high(j) || !(step > 0 && step < infinity)) return false;
  take_first_side(j, step, column);
  const double offset = reaches_[j].offset, change = norm(column) * std::abs(offset);
  const bool clear = change > 1e9 * precision * values_norm_ && change < infinity;
  reaches_[j] = {.offset = offset, .straight = clear, .smooth = clear};
  return clear;
}

// No rule by the size of a parameter suits both an offset near zero and a date near 1e9, so the step is
// sought: long enough to stand clear of rounding, and short enough to be nearly straight.
void Differences::central(std::size_t j, Span column) {
  if (bounds_.low(j) == bounds_.high(j)) {
    std::ranges::fill(column, 0);
    return;
  }
  const double coarseness = std::cbrt(precision / epsilon), best_bend = best_bend_of_doubles * coarseness;
  const double magnitude = std::abs(point_[j]), noise = precision * values_norm_;
  double step = first_step(j);
  bool was_too_long = false;
  for (int trial = 0; trial < most_step_trials; ++trial) {
    step = std::max(step, 4 * precision * magnitude);
    if (!reaches_[j].forward) take_first_side(j, step, column);
    const double second = take_second_side(j, column), first = norm(column) * std::abs(reaches_[j].offset);
    const double own_noise = noise + precision * magnitude * first / step;
    const bool finite = std::isfinite(first + second);
    if (!finite || second > 10 * best_bend * first + 1e3 * own_noise) {
      was_too_long = true;
      step *= finite && first > 0 ? std::max(best_bend * first / second, 1e-6) : 1e-3;
    } else if (first < 0.1 * own_noise / best_bend / best_bend &&
               second <= best_bend * first / 30 + 10 * own_noise && !was_too_long) {
      step *= first > 10 * noise ? 30 : 1000;
    } else {
      steps_[j] = step;
      if (first <= 100 * noise) std::ranges::fill(column, 0);
      reaches_[j].smooth = first > std::max(1e3, 1 / best_bend) * own_noise;
      return;
    }
  }
}

}  // namespace thalweg::curve
