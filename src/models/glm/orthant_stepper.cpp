#include "models/glm/orthant_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/descent/descent.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/lasso_stepper.hpp"
#include "models/glm/narrowing.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t opening_steps = 150;
constexpr std::size_t least_in_play = 200;

}  // namespace

OrthantStepper::OrthantStepper(Problem& problem, Vector start, Role role)
    : ModelStepper(problem, std::move(start)),
      role_(role),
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
    fixed_[j] = problem_.held[j] || (problem_.l1[j].exists() && here_.theta[j] == 0 && slope_[j] == 0);
  }
  copy(direction_, slope_);
  memory_.apply(direction_, [&](Span v) {
    diagonal_->solve(v, fixed_);
    scale(v, diagonal_scale_);
  });
  for (std::size_t j = 0; j < direction_.size(); ++j) {
    // A zero may leave only downhill.
    const bool stays =
        fixed_[j] || (problem_.l1[j].exists() && here_.theta[j] == 0 && direction_[j] * slope_[j] < 0);
    direction_[j] = stays ? 0 : -direction_[j];
  }
  return std::abs(dot(slope_, direction_));
}

// The coefficients that are not held at zero by their penalty.
std::size_t OrthantStepper::in_play() const {
  std::size_t count = 0;
  for (std::size_t j = 0; j < slope_.size(); ++j) count += here_.theta[j] != 0 || slope_[j] != 0 ? 1 : 0;
  return count;
}

bool OrthantStepper::has_opened() const {
  // The penalty's bound can end the run with no Hessian.
  const bool bounded = problem_.options.l2 > 0;
  const std::size_t patience = bounded ? 3 * opening_steps : opening_steps;
  if (is_near() && (!bounded || decrement() <= 1e-6 * goal())) return true;
  return in_play() < least_in_play || (steps_ >= patience && !too_many_in_use(problem_, here_.theta));
}

// The columns that are in use or nearly so, where most of a step's time would go to the others.
std::optional<Indices> OrthantStepper::few_columns() const {
  if (role_ == Role::inner || problem_.options.validation || problem_.design.sparse() == nullptr ||
      problem_.likelihood.pass_cost() > 200 * static_cast<double>(problem_.size())) {
    return {};
  }
  Indices columns = Narrowing::columns_for(problem_, here_);
  if (2 * columns.size() > problem_.design.columns) return {};
  return columns;
}

// One step is then a whole run on a copy of those columns.
bool OrthantStepper::advance_narrowly() {
  const std::optional<Indices> columns = few_columns();
  if (!columns) return false;
  std::size_t entering = 0;
  for (std::size_t j = 0; j < slope_.size(); ++j) entering += here_.theta[j] == 0 && slope_[j] != 0 ? 1 : 0;
  // Digits are wasted while the columns in use are still changing.
  const double enough =
      std::min(1e-4 * decrement(), 100 * entering > columns->size() ? infinity : goal() / 100);

  Narrowing part(problem_, *columns);
  OrthantStepper stepper(part.problem(), part.narrowed(here_.theta), Role::inner);
  const Options options{.interrupted = problem_.options.descent.interrupted, .ranks = problem_.design.ranks};
  // It should not keep a time limit waiting for long.
  const double affordable = std::max(2e9 / problem_.likelihood.pass_cost(), 20.0);
  const std::size_t most_steps = too_many_in_use(problem_, here_.theta) ? 10 * opening_steps : opening_steps;
  Descent descent(stepper, options, std::min(most_steps, static_cast<std::size_t>(affordable)));
  // Once few of these columns are in play, a narrower copy pays again.
  const std::size_t least = std::min(columns->size() / 4, in_play() / 2);
  while (descent.step() && stepper.decrement() > enough && stepper.in_play() >= least) {
  }
  steps_ += descent.steps();
  copy(move_, here_.theta);
  part.widen(stepper.here().theta, move_);
  add_scaled(move_, -1, here_.theta);
  memory_.clear();
  return search([&](double length, Span theta) { step_from(theta, here_.theta, length, move_); },
                [](double) { return 0.0; });
}

bool OrthantStepper::advance() {
  ++steps_;
  if (advance_narrowly()) return true;
  const auto place = [&](double length, Span theta) {
    for (std::size_t j = 0; j < theta.size(); ++j) {
      theta[j] = here_.theta[j] + length * direction_[j];
      if (problem_.l1[j].exists() && theta[j] * here_.theta[j] < 0) theta[j] = 0;
    }
  };
  const auto slope = [&](double) {
    double total = 0;
    for (std::size_t j = 0; j < direction_.size(); ++j) {
      if (trial_.theta[j] == 0) continue;
      total += (trial_.gradient[j] + problem_.l1[j].slope(trial_.theta[j])) * direction_[j];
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
  if (role_ != Role::whole) return {};
  const std::optional<Indices> columns = few_columns();
  if (!columns) return check_by_estimate(problem_, here_, slope_, *diagonal_, fixed_);
  Narrowing part(problem_, *columns);
  const Iterate point{part.narrowed(here_.theta), {}, here_.rows, here_.loss};
  return check_by_estimate(part.problem(), point, part.narrowed(slope_),
                           Diagonal(part.problem(), point.theta), part.narrowed(fixed_));
}

}  // namespace thalweg::glm
