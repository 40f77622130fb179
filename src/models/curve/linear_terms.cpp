// How `FunctionResiduals` finds and uses the parameters in which a function is linear. Most curves are
// Σ aⱼφⱼ(θ), and then the values are Σ aⱼJⱼ, which any Jacobian shows without a further call.
#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/descent/levenberg_marquardt.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/curve/function_residuals.hpp"

namespace thalweg::curve {
namespace {

// Of the terms. Rounding leaves 1e-11 of their sum, and a one-sided difference of a curved one 1e-5.
constexpr double most_left_over = 1e-9;
// A term that is a smaller share of the values shows too little in them.
constexpr double least_share = 1e-3;
// With no bend to fear, a longer step leaves less rounding.
constexpr double straight_step = 1e-4;
// By what share of the values a probe moves them through a factor, and through a curved parameter. The
// product must stand out from the square of the second, and the function may not like to be called far away.
constexpr double factor_move = 3e-2;
constexpr double curved_move = 3e-7;
// Pairs that one probe sums up may cancel in part.
constexpr double cancelling = 30;

bool is_constant(ConstSpan column, ConstSpan weights) {
  const auto counts = [&](std::size_t i) { return weights.empty() || weights[i] > 0; };
  std::size_t first = 0;
  while (!counts(first)) ++first;
  for (std::size_t i = first; i < column.size(); ++i) {
    if (counts(i) && !(std::abs(column[i] - column[first]) < 1e-6 * std::abs(column[first]))) return false;
  }
  return true;
}

}  // namespace

// The b for which J b is nearest; empty if the columns are dependent.
Vector FunctionResiduals::nearest_in_span(ConstSpan values) const {
  const std::optional<Matrix> factor = factor_of(last_gram());
  if (!factor) return {};
  Vector weights(size());
  for (std::size_t j = 0; j < size(); ++j) weights[j] = weighted_dot(slopes_.row(j), values);
  cholesky_solve(*factor, weights);
  return weights;
}

void FunctionResiduals::find_linear_terms() {
  const ConstSpan x = differences_.point();
  const Vector weights = nearest_in_span(differences_.values());
  const double faint = least_share * root_mean_square(differences_.values());
  // Where a parameter shows little, a column can be constant by chance: that of a in a·exp(0·t).
  bool all_show = true;
  for (std::size_t j = 0; j < size(); ++j) {
    const bool matches = !weights.empty() && std::abs(weights[j] - x[j]) < 1e-2 * std::abs(x[j]);
    const bool constant = is_constant(slopes_.row(j), function_.weights);
    roles_[j] = constant ? Role::offset : matches ? Role::factor : Role::curved;
    all_show = all_show && (constant || std::abs(x[j]) * std::sqrt(last_gram()(j, j)) > faint);
  }
  if (!all_show) std::ranges::replace(roles_, Role::offset, Role::factor);
  if (curved_count() == 0 && terms_add_up()) return;
  // The weights say little where the columns are nearly dependent, as those of a polynomial often are.
  const std::vector<Role> some = std::exchange(roles_, std::vector(size(), Role::factor));
  if (!function_.jacobian && terms_add_up()) return;
  roles_ = some;
  if (!terms_add_up()) std::ranges::fill(roles_, Role::curved);
}

void FunctionResiduals::take_terms_but(std::size_t left, Span rest) const {
  copy(rest, differences_.values());
  for (std::size_t j = 0; j < size(); ++j) {
    if (j != left && roles_[j] != Role::curved) add_scaled(rest, -differences_.point()[j], slopes_.row(j));
  }
}

bool FunctionResiduals::terms_add_up() {
  take_terms_but(size(), work_);
  const double left_over = norm(work_);
  double terms = differences_.values_norm();
  for (std::size_t j = 0; j < size() && !(left_over < most_left_over * terms); ++j) {
    if (roles_[j] != Role::curved) terms += std::abs(differences_.point()[j]) * norm(slopes_.row(j));
  }
  return left_over < most_left_over * terms && terms < infinity;
}

bool FunctionResiduals::take_straight_column(std::size_t j) {
  const double least = roles_[j] == Role::offset ? differences_.values_norm() / norm(slopes_.row(j)) : 0;
  return differences_.straight(j, straight_step * std::max(std::abs(differences_.point()[j]), least),
                               slopes_.row(j));
}

// Where all parameters are linear, long steps give columns that are right to rounding, as nearly dependent
// ones must be. A probe must then bear them out.
void FunctionResiduals::take_long_columns() {
  const double terms = residual_rounding(*this, differences_.point(), last_gram()) / precision();
  const double change = independence(last_gram()) < 1e-6 ? terms : factor_move * terms;
  for (std::size_t j = 0; j < size(); ++j)
    if (!differences_.straight(j, change / root_mean_square(slopes_.row(j)), slopes_.row(j)))
      take_column(j, Grade::own);
}

void FunctionResiduals::confirm_linear_terms() {
  for (std::size_t j = 0; j < size(); ++j) {
    if (roles_[j] == Role::offset && !is_constant(slopes_.row(j), function_.weights))
      roles_[j] = Role::factor;
  }
  if (!terms_add_up()) return give_up_linear_terms();
  if (!seems_linear()) return;
  const Span miss = probe_factors();
  has_curvature_ = norm(miss) < 100 * precision() * magnitude() * static_cast<double>(size());
  if (!has_curvature_) return give_up_linear_terms();
  curvature_ = {Matrix(size(), size()), Matrix(size(), size())};
}

void FunctionResiduals::give_up_linear_terms() {
  std::ranges::fill(roles_, Role::curved);
  for (std::size_t j = 0; j < size(); ++j) {
    if (differences_.reach(j).straight) take_column(j, Grade::own);
  }
}

std::size_t FunctionResiduals::largest_factor() const {
  std::size_t largest = size();
  double most = 0;
  for (std::size_t j = 0; j < size(); ++j) {
    const double term = std::abs(differences_.point()[j]) * std::sqrt(last_gram()(j, j));
    if (roles_[j] != Role::factor || !(term > most)) continue;
    largest = j;
    most = term;
  }
  return largest;
}

// An offset keeps its column, and that of the largest factor follows from the values.
void FunctionResiduals::take_rough_columns() {
  if (seems_linear()) {
    if (!terms_add_up()) complete_columns();
    return;
  }
  const std::size_t implied = largest_factor();
  for (std::size_t j = 0; j < size(); ++j) {
    if (j != implied && roles_[j] != Role::offset) take_column(j, Grade::rough);
  }
  if (implied == size()) return;
  const Span column = slopes_.row(implied);
  take_terms_but(implied, column);
  if (!(norm(column) > least_share * differences_.values_norm())) return take_column(implied, Grade::rough);
  scale(column, 1 / differences_.point()[implied]);
}

// Moves the factors a little and the others far less. Returns what J does not explain of the change.
Span FunctionResiduals::probe_factors() {
  const ConstSpan x = differences_.point();
  for (std::size_t j = 0; j < size(); ++j) {
    const double reach = differences_.values_norm() / norm(slopes_.row(j));
    double move = roles_[j] == Role::curved
                      ? std::copysign(std::min(curved_move * reach, std::abs(offsets_[j])), offsets_[j])
                      : std::copysign(factor_move * std::max(reach, std::abs(x[j])), x[j]);
    if (!std::isfinite(move)) move = differences_.first_step(j);
    if (bounds_.clamp(j, x[j] + move) == x[j]) move = -move;
    probe_[j] = x[j] + (bounds_.clamp(j, x[j] + move) - x[j]) * irregular(j) / 2;
  }
  const Span miss = differences_.change_to(probe_);
  take_linear_part(miss, probe_);
  return miss;
}

// For a factor a of φ(θ), ∂²f/∂a∂θ is a column of J over a, and at a minimum r is at right angles to that. So
// one probe does for every pair that has a factor: what it changes outside the span of J bounds them all.
bool FunctionResiduals::bound_linear_pairs() {
  const ConstSpan x = differences_.point();
  const Indices indices = movable();
  // r is not at right angles to the column of a parameter that a bound holds.
  const auto on_bound = [&](std::size_t j) { return x[j] == bounds_.low(j) || x[j] == bounds_.high(j); };
  if (std::ranges::any_of(indices, on_bound)) return false;
  const Span miss = probe_factors();
  const double whole = root_mean_square(miss);
  const Vector weights = nearest_in_span(miss);
  for (std::size_t j = 0; j < weights.size(); ++j) add_scaled(miss, -weights[j], slopes_.row(j));
  // The check allows r a share of 1e-6 inside the span.
  const double outside = root_mean_square(miss) + 1e-6 * whole;
  if (!(outside < 3e-3 * factor_move * curved_move * root_mean_square(differences_.values()))) return false;
  const double most = cancelling * outside * root_mean_square(residuals_);
  for (const std::size_t j : indices) {
    for (const std::size_t k : indices) {
      if (roles_[j] != Role::curved) curvature_.set(j, k, 0, most / (probe_[j] - x[j]) / (probe_[k] - x[k]));
    }
  }
  return true;
}

}  // namespace thalweg::curve
