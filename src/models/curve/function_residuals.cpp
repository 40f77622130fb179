#include "models/curve/function_residuals.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::curve {
namespace {

// A central difference is best where the second difference is about ∛ε of the first.
constexpr double best_bend = 1e-5;
constexpr double most_bend = 1e-4;
constexpr int most_step_trials = 8;
constexpr double difference_rank_tolerance = 1e-7;

// After a tiny step, values in double precision all but never fit a float.
void refuse_single_precision(ConstSpan values, ConstSpan before) {
  std::size_t changed = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == before[i] || values[i] == 0 || !std::isfinite(values[i])) continue;
    if (std::abs(values[i]) > std::numeric_limits<float>::max() || static_cast<float>(values[i]) != values[i])
      return;
    // A round number, such as a jump gives, proves nothing.
    changed += std::countr_zero(std::bit_cast<std::uint64_t>(values[i])) < 36 ? 1 : 0;
  }
  if (changed >= 4) {
    throw Error(
        "The curve's values are in single precision, which is too coarse for differences. Compute them in "
        "double precision, or give the Jacobian.");
  }
}

}  // namespace

FunctionResiduals::FunctionResiduals(const CurveFunction& function, std::size_t size, const Bounds& bounds)
    : RowResiduals(size, function.rows, function.observed, function.weights),
      function_(function),
      bounds_(bounds),
      values_point_(size, not_a_number),
      values_(function.rows),
      slopes_point_(size, not_a_number),
      base_(function.rows),
      slopes_(size, function.rows),
      bends_(function.rows),
      probe_(size),
      near_(function.rows),
      far_(function.rows),
      steps_(size) {}

double FunctionResiduals::rank_tolerance() const {
  return function_.jacobian ? RowResiduals::rank_tolerance() : difference_rank_tolerance;
}

bool FunctionResiduals::prepare(Need need, ConstSpan x, ConstSpan direction) {
  need == Need::values ? update_values(x) : update_slopes(x);
  return need != Need::bends || update_bends(direction);
}

void FunctionResiduals::fill(Need need, std::size_t /*part*/, std::size_t first, MatrixView<double> slopes,
                             Span last) {
  const Vector& source = need == Need::values ? values_ : need == Need::slopes ? base_ : bends_;
  std::copy_n(&source[first], last.size(), last.begin());
  if (need == Need::values) return;
  for (std::size_t j = 0; j < size(); ++j) std::copy_n(&slopes_(j, first), last.size(), &slopes(j, 0));
}

void FunctionResiduals::evaluate(ConstSpan x, Span values) {
  ++calls_;
  function_.values(x, values);
  for (std::size_t i = 0; i < function_.weights.size(); ++i)
    values[i] = function_.weights[i] == 0 ? 0 : values[i];
}

void FunctionResiduals::update_values(ConstSpan x) {
  if (std::ranges::equal(x, values_point_)) return;
  evaluate(x, values_);
  copy(values_point_, x);
}

void FunctionResiduals::update_slopes(ConstSpan x) {
  if (std::ranges::equal(x, slopes_point_)) return;
  update_values(x);
  copy(slopes_point_, x);
  copy(base_, values_);
  if (function_.jacobian) return function_.jacobian(x, slopes_.view().transposed());
  if (!all_finite(base_)) return;
  for (std::size_t j = 0; j < size(); ++j) difference_column(j, slopes_.row(j));
}

// Where the values are residuals, the terms that they came from set the rounding.
double FunctionResiduals::rounding() const {
  double magnitude = norm(base_);
  for (std::size_t j = 0; j < size(); ++j) {
    const double term = std::abs(slopes_point_[j]) * norm(slopes_.row(j));
    if (std::isfinite(term)) magnitude += term;
  }
  return epsilon * magnitude;
}

// f″ = 2 (f(x + hv) - f(x) - hJv) / h²
bool FunctionResiduals::update_bends(ConstSpan direction) {
  constexpr double h = 0.1;
  step_from(probe_, slopes_point_, h, direction);
  bounds_.project(probe_);
  evaluate(probe_, bends_);
  add_scaled(bends_, -1, base_);
  for (std::size_t j = 0; j < size(); ++j) {
    if (direction[j] != 0) add_scaled(bends_, slopes_point_[j] - probe_[j], slopes_.row(j));
  }
  if (!(norm(bends_) > 100 * rounding())) return false;
  scale(bends_, 2 / (h * h));
  return true;
}

// The slope of the parabola through three points: one on each side if the bounds allow, else two on one side.
FunctionResiduals::Differences FunctionResiduals::differences(std::size_t j, double step, Span column) {
  const double x = slopes_point_[j];
  const double above = bounds_.high(j) - x, below = x - bounds_.low(j);
  const bool central = std::min(above, below) >= step;
  if (!central) step = std::copysign(std::min(step, std::max(above, below) / 2), above - below);
  const auto change_at = [&](double offset, Span change) {
    copy(probe_, slopes_point_);
    probe_[j] = bounds_.clamp(j, x + offset);
    evaluate(probe_, change);
    if (!function_.jacobian && !function_.observed.empty()) refuse_single_precision(change, base_);
    add_scaled(change, -1, base_);
    return probe_[j] - x;
  };
  const double a = change_at(step, near_), b = change_at(central ? -step : 2 * step, far_);
  copy(column, near_);
  scale(column, b / a / (b - a));
  add_scaled(column, -a / b / (b - a), far_);
  add_scaled(far_, -b / a, near_);
  return {norm(column) * std::abs(a), norm(far_)};
}

// No rule by the size of a parameter suits both an offset near zero and a date near 1e9, so the step is
// sought: long enough to stand clear of rounding, and short enough to be nearly straight. Returns whether one
// was found.
bool FunctionResiduals::difference_column(std::size_t j, Span column) {
  if (bounds_.low(j) == bounds_.high(j)) {
    std::ranges::fill(column, 0);
    return false;
  }
  const double magnitude = std::abs(slopes_point_[j]);
  const double noise = epsilon * norm(base_);
  double step = steps_[j] > 0 ? steps_[j] : best_bend * (magnitude > 0 ? magnitude : 1);
  double too_long = infinity;
  for (int trial = 0; trial < most_step_trials; ++trial) {
    step = std::max(step, 4 * epsilon * magnitude);
    const auto [first, second] = differences(j, step, column);
    const double own_noise = noise + epsilon * magnitude * first / step;
    if (!(second <= most_bend * first + 1e3 * own_noise)) {
      too_long = step;
      step *= first > 0 && second < infinity ? std::max(best_bend * first / second, 1e-6) : 1e-3;
    } else if (first < 1e9 * own_noise && second <= best_bend * first / 30 + 10 * own_noise &&
               too_long == infinity) {
      step *= first > 10 * noise ? 30 : 1000;
    } else {
      steps_[j] = step;
      if (first <= 100 * noise) std::ranges::fill(column, 0);
      return first > 1e5 * own_noise;
    }
  }
  return false;
}

std::size_t FunctionResiduals::first_wrong_column(ConstSpan x) {
  if (!function_.jacobian) return size();
  update_slopes(x);
  for (std::size_t j = 0; j < size(); ++j) {
    if (!difference_column(j, bends_)) continue;
    const double length = norm(bends_);
    for (std::size_t i = 0; i < rows(); ++i) {
      if (function_.weights.empty() || function_.weights[i] > 0) bends_[i] -= slopes_(j, i);
    }
    if (norm(bends_) > 1e-2 * length) return j;
  }
  return size();
}

}  // namespace thalweg::curve
