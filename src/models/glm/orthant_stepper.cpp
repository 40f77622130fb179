#include "models/glm/orthant_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {

OrthantStepper::OrthantStepper(Problem& problem, Vector start)
    : ModelStepper(problem, std::move(start)),
      memory_(problem.size()),
      fixed_(problem.size()),
      move_(problem.size()),
      change_(problem.size()) {}

bool OrthantStepper::sharpen() {
  if (diagonal_ && model_is_fresh()) return false;
  if (is_stuck()) memory_.clear();
  diagonal_.emplace(problem_, here_.theta);
  ++diagonals_built_;
  note_new_model();
  return true;
}

double OrthantStepper::sharpening_cost() const {
  return problem_.quadratic() ? infinity : std::ldexp(4.0, static_cast<int>(diagonals_built_));
}

double OrthantStepper::aim() {
  if (!diagonal_) sharpen();
  for (std::size_t j = 0; j < fixed_.size(); ++j) {
    fixed_[j] = problem_.held[j] || (problem_.l1[j] > 0 && here_.theta[j] == 0 && slope_[j] == 0);
  }
  copy(direction_, slope_);
  memory_.apply(direction_, [&](Span v) {
    diagonal_->solve(v, fixed_);
    scale(v, diagonal_scale_);
  });
  for (std::size_t j = 0; j < direction_.size(); ++j) {
    // A zero may leave only downhill.
    const bool stays =
        fixed_[j] || (problem_.l1[j] > 0 && here_.theta[j] == 0 && direction_[j] * slope_[j] < 0);
    direction_[j] = stays ? 0 : -direction_[j];
  }
  return std::abs(dot(slope_, direction_));
}

bool OrthantStepper::advance() {
  const auto place = [&](double length, Span theta) {
    for (std::size_t j = 0; j < theta.size(); ++j) {
      theta[j] = here_.theta[j] + length * direction_[j];
      if (problem_.l1[j] > 0 && theta[j] * here_.theta[j] < 0) theta[j] = 0;
    }
  };
  const auto slope = [&](double) {
    double total = 0;
    for (std::size_t j = 0; j < direction_.size(); ++j) {
      if (trial_.theta[j] == 0) continue;
      total += (trial_.gradient[j] + std::copysign(problem_.l1[j], trial_.theta[j])) * direction_[j];
    }
    return std::max(total, 0.0);
  };
  if (!search(place, slope)) return false;
  step_from(move_, here_.theta, -1, trial_.theta);
  // Leaving out what did not move gives a pair of the Hessian among the coefficients in use.
  for (std::size_t j = 0; j < move_.size(); ++j) {
    change_[j] = move_[j] == 0 ? 0 : here_.gradient[j] - trial_.gradient[j];
  }
  if (memory_.remember(move_, change_)) {
    diagonal_scale_ = diagonal_->fitting_scale(move_, change_, fixed_, direction_);
  }
  return true;
}

double OrthantStepper::unit_decrement() const {
  return diagonal_->row_curvature() * problem_.unit() * problem_.unit();
}

Check OrthantStepper::check() {
  if (problem_.options.l2 > 0) {
    const Check bound = check_by_penalty(problem_, here_, slope_, *diagonal_);
    if (bound.passed()) return bound;
  }
  return check_by_estimate(problem_, here_, slope_, *diagonal_, fixed_);
}

}  // namespace thalweg::glm
