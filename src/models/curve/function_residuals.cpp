#include "models/curve/function_residuals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::curve {
namespace {

constexpr double difference_rank_tolerance = 1e-7;
// A step is short if it moves the residuals by less than this share of their norm.
constexpr double short_step = 1e-3;
// A run that is not done after so many is in a narrow valley, which needs fine slopes and every bend.
constexpr std::size_t easy_jacobians = 15;
// Columns that are nearer to dependent would magnify the error of carrying them.
constexpr double least_independence = 1e-3;
// In difference steps, over each of which J changes by about 1e-5.
constexpr double longest_carry = 4;
// Σ r∇²r takes a call for each pair of parameters. With many, that is too much to risk taking twice.
constexpr std::size_t most_to_carry = 12;
}  // namespace

FunctionResiduals::FunctionResiduals(const CurveFunction& function, std::size_t size, const Bounds& bounds)
    : RowResiduals(size, function.rows, function.observed, function.weights),
      function_(function),
      bounds_(bounds),
      slopes_(size + 5, function.rows),
      differences_(function, size, bounds, slopes_.row(size), slopes_.row(size + 1)),
      residuals_(slopes_.row(size + 2)),
      other_values_(slopes_.row(size + 3)),
      work_(slopes_.row(size + 4)),
      other_point_(size, not_a_number),
      slopes_point_(size, not_a_number),
      curvature_{Matrix(size, size), Vector(size)},
      probe_(size) {
  inputs = function.inputs;
}

double FunctionResiduals::rank_tolerance() const {
  if (!function_.jacobian && !heeds_faint_) return difference_rank_tolerance;
  return std::max(RowResiduals::rank_tolerance(), 10 * precision());
}

bool FunctionResiduals::heed_faint_differences(bool heed) {
  return !function_.jacobian && std::exchange(heeds_faint_, heed) != heed;
}

void FunctionResiduals::allow_rough_slopes() {
  rough_allowed_ = !function_.jacobian;
  jacobians_ = 0;
}

bool FunctionResiduals::end_rough_slopes() {
  if (rough_allowed_) forget_linearization();
  return std::exchange(rough_allowed_, false);
}

bool FunctionResiduals::repeats(ConstSpan x, double loss) {
  differences_.evaluate(x, work_);
  if (!function_.observed.empty()) add_scaled(work_, -1, function_.observed);
  const double before = std::sqrt(loss), now = std::sqrt(weighted_dot(work_, work_));
  return std::abs(now - before) <= 1e-6 * (before + data_norm());
}

bool FunctionResiduals::prepare(Need need, ConstSpan x, ConstSpan direction, Grade grade) {
  if (need != Need::values) update_slopes(x, grade);
  if (need == Need::bends) return update_bends(direction);
  last_ = values_at(x);
  return true;
}

void FunctionResiduals::fill(Need need, std::size_t /*part*/, std::size_t first, MatrixView<double> slopes,
                             Span last) {
  copy(last, last_.subspan(first, last.size()));
  if (need == Need::values) return;
  for (std::size_t j = 0; j < size(); ++j) std::copy_n(&slopes_(j, first), last.size(), &slopes(j, 0));
}

ConstSpan FunctionResiduals::values_at(ConstSpan x) {
  if (std::ranges::equal(x, differences_.point())) return differences_.values();
  if (!std::ranges::equal(x, other_point_)) {
    differences_.evaluate(x, other_values_);
    copy(other_point_, x);
  }
  return other_values_;
}

void FunctionResiduals::update_slopes(ConstSpan x, Grade grade) {
  if (grade > Grade::rough) end_rough_slopes();
  if (!rough_allowed_) grade = std::max(grade, Grade::near);
  if (std::ranges::equal(x, slopes_point_) && grade_ >= grade) return;
  if (grade_ == Grade::rough && std::ranges::equal(x, differences_.point())) return complete_columns();
  if (!function_.jacobian && grade < Grade::own && !std::isnan(slopes_point_.front())) {
    step_from(work_, values_at(x), -1, differences_.values());
    if (weighted_dot(work_, work_) < short_step * short_step * weighted_dot(residuals_, residuals_)) {
      end_rough_slopes();
      if (carry_slopes_to(x)) return;
    }
  }
  move_centre_to(x);
  if (++jacobians_ > easy_jacobians) end_rough_slopes();
  grade_ = rough_allowed_ ? Grade::rough : Grade::own;
  copy(residuals_, differences_.values());
  if (!function_.observed.empty()) add_scaled(residuals_, -1, function_.observed);
  if (function_.jacobian) return function_.jacobian(x, slopes_.view().middle_rows(0, size()).transposed());
  if (!all_finite(residuals_)) return;
  for (std::size_t j = 0; j < size(); ++j) take_column(j, grade_);
}

void FunctionResiduals::move_centre_to(ConstSpan x) {
  if (!std::ranges::equal(x, differences_.point())) {
    values_at(x);
    differences_.move_to(other_point_, other_values_);
  }
  copy(slopes_point_, x);
  has_curvature_ = false;
}

void FunctionResiduals::take_column(std::size_t j, Grade grade) {
  if (grade == Grade::rough && differences_.forward(j, slopes_.row(j))) return;
  differences_.central(j, slopes_.row(j));
  curvature_.offsets[j] = differences_.reach(j).offset;
  curvature_.sums(j, j) = 2 * weighted_dot(residuals_, differences_.half_bends()) / curvature_.offsets[j];
}

void FunctionResiduals::complete_columns() {
  if (grade_ != Grade::rough) return;
  for (std::size_t j = 0; j < size(); ++j) {
    if (differences_.reach(j).forward) take_column(j, Grade::own);
  }
  grade_ = Grade::own;
}

bool FunctionResiduals::is_within_reach(ConstSpan x) const {
  for (std::size_t j = 0; j < size(); ++j) {
    const double move = x[j] - differences_.point()[j];
    if (std::abs(move) > longest_carry * std::abs(differences_.reach(j).offset)) return false;
  }
  return true;
}

// J gains r (Σ r∇²r · move)ᵀ / ‖r‖², which is the part of its change that Jᵀr feels. `work_` holds the change
// of the values.
bool FunctionResiduals::carry_slopes_to(ConstSpan x) {
  if (size() > most_to_carry || !is_within_reach(x) || independence() < least_independence) return false;
  complete_columns();
  if (!is_within_reach(x)) return false;
  // A kink on the way would show here.
  const double change = norm(work_);
  take_linear_part(work_, x);
  if (!(norm(work_) <= 1e-3 * change + 10 * precision() * magnitude()) || !measure_curvature()) return false;
  step_from(probe_, x, -1, slopes_point_);
  const double loss = weighted_dot(residuals_, residuals_);
  for (std::size_t j = 0; j < size(); ++j)
    add_scaled(slopes_.row(j), dot(curvature_.sums.row(j), probe_) / loss, residuals_);
  copy(slopes_point_, x);
  grade_ = Grade::near;
  return true;
}

// With f(x + a) - f(x) = aᵀ∇f + aᵀ∇²f a / 2, an offset in two parameters leaves one unknown.
bool FunctionResiduals::measure_curvature() {
  if (has_curvature_) return true;
  auto& [sums, offsets] = curvature_;
  Vector rises(size());
  for (std::size_t j = 0; j < size(); ++j) {
    const bool fixed = bounds_.low(j) == bounds_.high(j);
    if (!fixed && !function_.jacobian && !differences_.reach(j).smooth) return false;
    if (fixed) sums(j, j) = 0;
    rises[j] = offsets[j] * (weighted_dot(residuals_, slopes_.row(j)) + offsets[j] * sums(j, j) / 2);
  }
  for (std::size_t j = 0; j < size(); ++j) {
    for (std::size_t k = 0; k < j; ++k) {
      if (offsets[j] == 0 || offsets[k] == 0) continue;
      copy(probe_, differences_.point());
      probe_[j] += offsets[j];
      probe_[k] += offsets[k];
      bounds_.project(probe_);
      const double rise = weighted_dot(residuals_, differences_.change_to(probe_));
      sums(j, k) = sums(k, j) = (rise - rises[j] - rises[k]) / offsets[j] / offsets[k];
    }
  }
  return has_curvature_ = all_finite(sums.values());
}

const RowResiduals::Curvature* FunctionResiduals::curvature_at(ConstSpan x) {
  update_slopes(x, Grade::near);
  if (function_.jacobian && (size() > most_to_carry || !measure_beside_jacobian())) return nullptr;
  return measure_curvature() ? &curvature_ : nullptr;
}

// Where the values are residuals, the terms that they came from set the rounding.
double FunctionResiduals::magnitude() const {
  double sum = norm(differences_.values());
  for (std::size_t j = 0; j < size(); ++j) {
    const double term = std::abs(slopes_point_[j]) * norm(slopes_.row(j));
    if (std::isfinite(term)) sum += term;
  }
  return sum;
}

void FunctionResiduals::take_linear_part(Span change, ConstSpan x) const {
  for (std::size_t j = 0; j < size(); ++j) {
    if (const double move = x[j] - differences_.point()[j]; move != 0)
      add_scaled(change, -move, slopes_.row(j));
  }
}

// f″ = 2 (f(x + hv) - f(x) - hJv) / h². Early on h is 1: where that step does well as it is, no bend is
// given, and its values are kept for the trial.
bool FunctionResiduals::update_bends(ConstSpan direction) {
  const double h = jacobians_ > easy_jacobians ? 0.1 : 1;
  if (grade_ == Grade::near) return false;
  step_from(probe_, slopes_point_, h, direction);
  bounds_.project(probe_);
  step_from(work_, values_at(probe_), -1, differences_.values());
  const double change = weighted_dot(work_, work_), fall = -2 * weighted_dot(residuals_, work_) - change;
  take_linear_part(work_, probe_);
  if (h == 1 && fall > 0.5 * change && weighted_dot(work_, work_) < 0.1 * change) return false;
  if (!(norm(work_) > 100 * precision() * magnitude())) return false;
  scale(work_, 2 / (h * h));
  last_ = work_;
  return true;
}

}  // namespace thalweg::curve
