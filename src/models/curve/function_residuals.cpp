#include "models/curve/function_residuals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::curve {
namespace {

constexpr double difference_rank_tolerance = 1e-7;
// A run that is not done after so many is in a narrow valley, which needs fine slopes and every bend.
constexpr std::size_t easy_jacobians = 15;
// Over a longer step, Σ r∇²r changes too much to be learnt.
constexpr double near_step = 0.1;
// A start such as all ones can hide the linear terms.
constexpr std::size_t looks_for_terms = 3;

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
      roles_(size),
      curvature_{Matrix(size, size), Matrix(size, size)},
      offsets_(size),
      probe_(size) {
  inputs = function.inputs;
}

double FunctionResiduals::linearize(ConstSpan x, Matrix& gram, Span slope) {
  double loss = gauss_newton_model(x, gram, slope);
  // What the check will need serves the last steps too, so it is measured before them.
  if (!function_.jacobian && !has_curvature_ && std::ranges::equal(x, differences_.point()) &&
      steps_within_reach(gram, slope, loss)) {
    end_rough_slopes();
    complete_columns();
    measure_curvature();
    loss = gauss_newton_model(x, gram, slope);
  }
  guess_.add_to(gram);
  return loss;
}

double FunctionResiduals::rank_tolerance() const {
  if (!function_.jacobian && !heeds_faint_ && !seems_linear()) return difference_rank_tolerance;
  return std::max(RowResiduals::rank_tolerance(), 10 * precision());
}

bool FunctionResiduals::heed_faint_differences(bool heed) {
  return !function_.jacobian && !seems_linear() && std::exchange(heeds_faint_, heed) != heed;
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
  const double before = std::sqrt(loss), now = root_mean_square(work_);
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
  double share = infinity;
  if (!function_.jacobian && grade < Grade::own && !std::isnan(slopes_point_.front())) {
    step_from(work_, values_at(x), -1, differences_.values());
    share = root_mean_square(work_) / root_mean_square(residuals_);
    if (share < short_step) {
      end_rough_slopes();
      if (carry_slopes_to(x)) return;
    }
    if (jacobians_ <= looks_for_terms && std::ranges::count(roles_, Role::offset) == 0) find_linear_terms();
  }
  if (share < near_step) return take_slopes_and_learn(x);
  guess_.forget();
  move_centre_to(x);
  take_slopes();
}

void FunctionResiduals::take_slopes_and_learn(ConstSpan x) {
  Vector move(size()), change(size());
  step_from(move, x, -1, slopes_point_);
  move_centre_to(x);
  for (std::size_t j = 0; j < size(); ++j) change[j] = -weighted_dot(residuals_, slopes_.row(j));
  take_slopes();
  for (std::size_t j = 0; j < size(); ++j) change[j] += weighted_dot(residuals_, slopes_.row(j));
  guess_.learn(move, change, last_gram());
}

void FunctionResiduals::take_slopes() {
  if (++jacobians_ > easy_jacobians) end_rough_slopes();
  grade_ = function_.jacobian || !all_finite(residuals_) ? Grade::own : Grade::rough;
  if (function_.jacobian)
    return function_.jacobian(slopes_point_, slopes_.view().middle_rows(0, size()).transposed());
  if (grade_ == Grade::rough && rough_allowed_) return take_rough_columns();
  complete_columns();
}

void FunctionResiduals::move_centre_to(ConstSpan x) {
  if (!std::ranges::equal(x, differences_.point())) {
    values_at(x);
    differences_.move_to(other_point_, other_values_);
  }
  copy(slopes_point_, x);
  has_curvature_ = false;
  copy(residuals_, differences_.values());
  if (!function_.observed.empty()) add_scaled(residuals_, -1, function_.observed);
}

void FunctionResiduals::take_column(std::size_t j, Grade grade) {
  const Span column = slopes_.row(j);
  if (roles_[j] != Role::curved && !differences_.reach(j).forward && take_straight_column(j)) return;
  if (grade == Grade::rough && differences_.forward(j, column)) return;
  differences_.central(j, column);
  offsets_[j] = differences_.reach(j).offset;
  curvature_.sums(j, j) = 2 * weighted_dot(residuals_, differences_.half_bends()) / offsets_[j];
}

// Every column is then measured at the centre.
void FunctionResiduals::complete_columns() {
  if (grade_ != Grade::rough) return;
  grade_ = Grade::own;
  if (seems_linear()) take_long_columns();
  for (std::size_t j = 0; j < size(); ++j) {
    if (differences_.reach(j).forward || differences_.reach(j).offset == 0) take_column(j, Grade::own);
  }
  if (curved_count() < size()) confirm_linear_terms();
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
  if (h == 1 && fall > 0.5 * change && weighted_dot(work_, work_) < 0.3 * change) return false;
  if (!(norm(work_) > 100 * precision() * magnitude())) return false;
  scale(work_, 2 / (h * h));
  last_ = work_;
  return true;
}

}  // namespace thalweg::curve
