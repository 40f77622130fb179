#include "descent/damped_system.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {
namespace {

// A squared pivot this far under its diagonal entry has kept only five digits.
constexpr double weakest_pivot = 1e-11;

std::size_t folded_columns(const ResidualProblem& problem, ConstSpan point) {
  return problem.can_fold() ? point.size() + 1 : 1;
}

}  // namespace

DampedSystem::DampedSystem(ResidualProblem& problem, ConstSpan point, const Bounds& bounds)
    : problem_(problem),
      point_(point),
      bounds_(bounds),
      gram_(point.size(), point.size()),
      slope_(point.size()),
      factor_(point.size(), point.size()),
      pinned_(point.size()),
      work_(point.size() + 1),
      triangle_(folded_columns(problem, point)),
      damped_(folded_columns(problem, point)),
      free_columns_(folded_columns(problem, point), folded_columns(problem, point)) {}

void DampedSystem::linearize() {
  if (linearized_) return;
  loss_ = problem_.linearize(point_, gram_, slope_);
  linearized_ = true;
  ++passes_;
}

bool DampedSystem::solve(double damping, ConstSpan metric, Span step) {
  for (std::size_t j = 0; j < step.size(); ++j) {
    const bool usable = gram_(j, j) > 0 && gram_(j, j) < infinity;
    pinned_[j] = !usable || bounds_.holds(j, point_[j], slope_[j]);
    step[j] = 0;
  }
  do {
    if (!needs_triangle_) {
      const bool solved = solve_by_gram(damping, metric, step);
      needs_triangle_ = problem_.can_fold() && (!solved || has_weak_pivot());
      if (!solved && !needs_triangle_) return false;
    }
    if (needs_triangle_ && !solve_by_triangle(damping, metric, step)) return false;
  } while (pin_at_bounds(step));
  return all_finite(step);
}

bool DampedSystem::solve_by_gram(double damping, ConstSpan metric, Span step) {
  const std::size_t size = step.size();
  const Span right_side = Span(work_).first(size);
  copy(right_side, slope_);
  for (std::size_t i = 0; i < size; ++i) {
    std::copy_n(&gram_(i, 0), i, &factor_(i, 0));
    factor_(i, i) = gram_(i, i) + damping * metric[i];
  }
  for (std::size_t j = 0; j < size; ++j) {
    if (!pinned_[j]) continue;
    for (std::size_t i = 0; i < size; ++i) {
      const auto [column, row] = std::minmax(i, j);
      if (step[j] != 0) right_side[i] += gram_(row, column) * step[j];
      factor_(row, column) = i == j ? 1 : 0;
    }
  }
  if (!cholesky(factor_)) return false;
  solve_again(right_side);
  for (std::size_t j = 0; j < size; ++j) step[j] = pinned_[j] ? step[j] : right_side[j];
  return true;
}

bool DampedSystem::has_weak_pivot() const {
  for (std::size_t j = 0; j < point_.size(); ++j) {
    if (!pinned_[j] && factor_(j, j) * factor_(j, j) < weakest_pivot * gram_(j, j)) return true;
  }
  return false;
}

// The triangle of [J r] with the pinned columns moved into r, each times its step.
void DampedSystem::fold_free_columns(ConstSpan step) {
  const std::size_t size = step.size();
  copy(free_columns_.values(), triangle_.triangle().values());
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t i = 0; pinned_[j] && i <= j; ++i) {
      free_columns_(i, size) += free_columns_(i, j) * step[j];
      free_columns_(i, j) = 0;
    }
  }
  damped_.clear();
  damped_.add_rows(MatrixView<const double>(free_columns_.view()));
}

bool DampedSystem::solve_by_triangle(double damping, ConstSpan metric, Span step) {
  if (!folded_) {
    triangle_.clear();
    problem_.fold(point_, triangle_);
    folded_ = true;
    ++passes_;
  }
  const std::size_t size = step.size();
  const Matrix& upper = damped_.triangle();
  fold_free_columns(step);
  // What sets a dependent column apart is rounding error, and following that would drift without end.
  for (std::size_t j = 0; j < size; ++j) {
    if (pinned_[j] || std::abs(upper(j, j)) > problem_.rank_tolerance() * std::sqrt(gram_(j, j))) continue;
    pinned_[j] = 1;
    step[j] = 0;
    fold_free_columns(step);
  }
  for (std::size_t j = 0; j < size; ++j) work_[j] = pinned_[j] ? 1 : std::sqrt(damping * metric[j]);
  work_[size] = 0;
  damped_.add_diagonal(work_);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) factor_(i, j) = upper(j, i);
    work_[i] = -upper(i, size);
  }
  upper_solve(factor_, Span(work_).first(size));
  for (std::size_t j = 0; j < size; ++j) step[j] = pinned_[j] ? step[j] : work_[j];
  return all_finite(step);
}

// Stops at its bound the parameter that gets there first, so that the others can make up for it.
bool DampedSystem::pin_at_bounds(Span step) {
  if (bounds_.empty()) return false;
  const auto room = [&](std::size_t j) {
    return (step[j] < 0 ? bounds_.low(j) : bounds_.high(j)) - point_[j];
  };
  std::size_t first = step.size();
  double least_share = 1;
  for (std::size_t j = 0; j < step.size(); ++j) {
    if (pinned_[j] || step[j] == 0 || !(room(j) / step[j] < least_share)) continue;
    least_share = room(j) / step[j];
    first = j;
  }
  if (first == step.size()) return false;
  pinned_[first] = 1;
  // A little past the bound, so that rounding cannot leave the parameter short of it.
  step[first] = room(first) * (1 + 4 * epsilon);
  return true;
}

void DampedSystem::solve_again(Span b) const {
  for (std::size_t j = 0; j < b.size(); ++j) b[j] = pinned_[j] ? 0 : -b[j];
  cholesky_solve(factor_, b);
}

double DampedSystem::promised_fall(ConstSpan step) const {
  const std::size_t size = step.size();
  double fall = 0;
  for (std::size_t i = 0; i < size; ++i) {
    if (needs_triangle_) {
      const ConstSpan row = triangle_.triangle().row(i);
      const double change = dot(row.first(size), step);
      fall -= change * (2 * row[size] + change);
    } else if (step[i] != 0) {
      // The column of a parameter that does not move may be infinite.
      double cross = 0;
      for (std::size_t j = 0; j < i; ++j) cross += step[j] == 0 ? 0 : gram_(i, j) * step[j];
      fall -= step[i] * (2 * (slope_[i] + cross) + gram_(i, i) * step[i]);
    }
  }
  return fall;
}

}  // namespace thalweg
