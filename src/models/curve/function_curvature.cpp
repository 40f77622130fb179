// How `FunctionResiduals` measures Σ r∇²r, and carries its slopes by it.
#include <algorithm>
#include <cmath>

#include <thalweg/descent/levenberg_marquardt.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/curve/function_residuals.hpp"

namespace thalweg::curve {
namespace {

// Columns that are nearer to dependent would magnify the error of carrying them.
constexpr double least_independence = 1e-3;
// In difference steps, over each of which J changes by about 1e-5.
constexpr double longest_carry = 4;
// Σ r∇²r takes a call for each pair of curved parameters. With many, that is too much to risk taking twice.
constexpr std::size_t most_to_carry = 12;

}  // namespace

bool FunctionResiduals::is_within_reach(ConstSpan x) const {
  for (std::size_t j = 0; j < size(); ++j) {
    if (x[j] == differences_.point()[j]) continue;
    if (x[j] <= bounds_.low(j) || x[j] >= bounds_.high(j)) return false;
    if (roles_[j] == Role::offset) continue;
    const double step = roles_[j] == Role::curved ? differences_.reach(j).offset : differences_.first_step(j);
    if (std::abs(x[j] - differences_.point()[j]) > longest_carry * std::abs(step)) return false;
  }
  return true;
}

bool FunctionResiduals::may_carry_to(ConstSpan x) const {
  return curved_count() <= most_to_carry && is_within_reach(x) &&
         independence(last_gram()) >= least_independence;
}

// Whether the Gauss-Newton step from the centre is one of the last.
bool FunctionResiduals::steps_within_reach(const Matrix& gram, ConstSpan slope, double loss) const {
  const std::optional<Matrix> factor = curved_count() <= most_to_carry ? factor_of(gram) : std::nullopt;
  if (!factor) return false;
  Vector step(slope.begin(), slope.end());
  cholesky_solve(*factor, step);
  if (!(dot(step, slope) < short_step * short_step * loss)) return false;
  step_from(step, differences_.point(), -1, step);
  return may_carry_to(step);
}

// J gains r (Σ r∇²r · move)ᵀ / ‖r‖², which is the part of its change that Jᵀr feels.
bool FunctionResiduals::carry_slopes_to(ConstSpan x) {
  if (!may_carry_to(x)) return false;
  complete_columns();
  if (!is_within_reach(x)) return false;
  // A kink on the way would show here.
  step_from(work_, values_at(x), -1, differences_.values());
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

Indices FunctionResiduals::movable() const {
  Indices indices;
  for (std::size_t j = 0; j < size(); ++j) {
    if (bounds_.low(j) < bounds_.high(j)) indices.push_back(j);
  }
  return indices;
}

// Those pairs in which both parameters are curved, or else the others. With
// f(x + a) - f(x) = aᵀ∇f + aᵀ∇²f a / 2, an offset in two parameters leaves one unknown.
void FunctionResiduals::measure_pairs(const std::vector<Role>& roles, bool curved) {
  const double noise =
      16 * residual_rounding(*this, differences_.point(), last_gram()) * root_mean_square(residuals_);
  const Indices indices = movable();
  Vector rises(size());
  for (const std::size_t j : indices) {
    if (curved && roles[j] != Role::curved) continue;
    rises[j] =
        offsets_[j] * (weighted_dot(residuals_, slopes_.row(j)) + offsets_[j] * curvature_.sums(j, j) / 2);
    for (const std::size_t k : indices) {
      if (k > j || (roles[j] == Role::curved && roles[k] == Role::curved) != curved) continue;
      double sum = curvature_.sums(j, j);
      if (k < j) {
        copy(probe_, differences_.point());
        probe_[j] += offsets_[j];
        probe_[k] += offsets_[k];
        bounds_.project(probe_);
        const double rise = weighted_dot(residuals_, differences_.change_to(probe_));
        sum = (rise - rises[j] - rises[k]) / offsets_[j] / offsets_[k];
      }
      curvature_.set(j, k, sum, noise / offsets_[j] / offsets_[k]);
    }
  }
}

bool FunctionResiduals::measure_curvature() {
  if (has_curvature_) return true;
  const Indices indices = movable();
  const auto all_smooth = [&] {
    return function_.jacobian ||
           std::ranges::all_of(indices, [&](std::size_t j) { return differences_.reach(j).smooth; });
  };
  if (!all_smooth()) return false;
  for (std::size_t j = 0; j < size(); ++j) {
    if (bounds_.low(j) == bounds_.high(j)) curvature_.sums(j, j) = 0;
  }
  measure_pairs(roles_, true);
  if (curved_count() < size() && !bound_linear_pairs()) {
    const std::vector<Role> roles = roles_;
    give_up_linear_terms();
    if (!all_smooth()) return false;
    measure_pairs(roles, false);
  }
  has_curvature_ = all_finite(curvature_.sums.values());
  if (has_curvature_) guess_.adopt(curvature_.sums);
  return has_curvature_;
}

const Curvature* FunctionResiduals::curvature_at(ConstSpan x) {
  update_slopes(x, Grade::near);
  if (function_.jacobian) {
    find_linear_terms();
    if (curved_count() > most_to_carry || !measure_beside_jacobian()) return nullptr;
  }
  return measure_curvature() ? &curvature_ : nullptr;
}

}  // namespace thalweg::curve
