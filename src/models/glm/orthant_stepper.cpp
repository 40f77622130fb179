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
      fixed_(problem.size()),
      move_(problem.size()),
      change_(problem.size()) {}

bool OrthantStepper::sharpen() {
  if (diagonal_ && model_is_fresh()) return false;
  if (is_stuck() && memory_) memory_->clear();
  diagonal_.emplace(problem_, here_.theta);
  ++diagonals_built_;
  note_new_model();
  return true;
}

double OrthantStepper::sharpening_cost() const {
  return problem_.quadratic() ? infinity : std::ldexp(4.0, static_cast<int>(diagonals_built_));
}

// A start may give a coefficient to a column that changes no score. With no curvature, no step would move it.
void OrthantStepper::clear_empty_columns() {
  bool cleared = false;
  for (std::size_t j = 0; j < here_.theta.size(); ++j) {
    if (diagonal_->curvature(j) != 0 || here_.theta[j] == 0 || !problem_.l1[j].exists()) continue;
    here_.theta[j] = 0;
    cleared = true;
  }
  if (cleared) refresh();
}

double OrthantStepper::aim() {
  if (!diagonal_) {
    sharpen();
    if (role_ != Role::inner) clear_empty_columns();
  }
  // The loops over the coefficients have no branches, as signs and zeros are as good as random.
  const std::size_t size = direction_.size();
  const ConstSpan theta = here_.theta, slope = slope_;
  const std::span<const Kink> kinks = problem_.l1;
  const auto is_at_kink = [&](std::size_t j) { return kinks[j].exists() & (theta[j] == 0); };
  const std::uint8_t* held = problem_.held.data();
  std::uint8_t* fixed = fixed_.data();
  for (std::size_t j = 0; j < size; ++j) fixed[j] = held[j] | (is_at_kink(j) & (slope[j] == 0));
  const auto precondition = [&](Span v) {
    diagonal_->solve(v, fixed_);
    scale(v, diagonal_scale_);
  };
  copy(direction_, slope_);
  memory_ ? memory_->apply(direction_, precondition) : precondition(direction_);
  for (std::size_t j = 0; j < size; ++j) {
    // A zero may leave only downhill.
    const double uphill = direction_[j];
    const int stays = fixed[j] | (is_at_kink(j) & (uphill * slope[j] < 0));
    direction_[j] = uphill * (stays - 1);
  }
  return std::abs(dot(slope_, direction_));
}

// The coefficients that are not held at zero by their penalty.
std::size_t OrthantStepper::in_play() const {
  std::size_t count = 0;
  for (std::size_t j = 0; j < slope_.size(); ++j) count += (here_.theta[j] != 0) | (slope_[j] != 0);
  return count;
}

// `LassoStepper` would only hand the run back.
bool OrthantStepper::keeps_going() const {
  return role_ == Role::opening && problem_.options.l2 == 0 && too_many_in_use(problem_, here_.theta);
}

bool OrthantStepper::has_opened() const {
  if (keeps_going()) return false;
  // The penalty's bound can end the run with no Hessian.
  const bool bounded = problem_.options.l2 > 0;
  const std::size_t patience = bounded ? 3 * opening_steps : opening_steps;
  if (is_near() && (!bounded || decrement() <= 1e-4 * goal())) return true;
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
  for (std::size_t j = 0; j < slope_.size(); ++j) entering += (here_.theta[j] == 0) & (slope_[j] != 0);
  // Digits are wasted while the columns in use are still changing.
  const double enough = std::min(1e-4 * decrement(), 100 * entering > columns->size() ? infinity : goal());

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
  if (memory_) memory_->clear();
  return search([&](double length, Span theta) { step_from(theta, here_.theta, length, move_); },
                [](double) { return 0.0; });
}

bool OrthantStepper::advance() {
  ++steps_;
  if (advance_narrowly()) return true;
  const auto place = [&](double length, Span theta) {
    for (std::size_t j = 0; j < theta.size(); ++j) {
      const double to = here_.theta[j] + length * direction_[j];
      theta[j] = problem_.l1[j].exists() & (to * here_.theta[j] < 0) ? 0 : to;
    }
  };
  const auto slope = [&](double) {
    for (std::size_t j = 0; j < change_.size(); ++j) {
      const double to = trial_.theta[j], whole = trial_.gradient[j] + problem_.l1[j].slope(to);
      change_[j] = to == 0 ? 0 : whole;
    }
    return std::max(dot(change_, direction_), 0.0);
  };
  if (!search(place, slope)) return false;
  step_from(move_, here_.theta, -1, trial_.theta);
  step_from(change_, here_.gradient, -1, trial_.gradient);
  // Leaving out what did not move gives a pair of the Hessian among the coefficients in use.
  for (std::size_t j = 0; j < move_.size(); ++j) change_[j] = move_[j] == 0 ? 0 : change_[j];
  if (!memory_) memory_.emplace(move_.size());
  if (memory_->remember(move_, change_)) {
    diagonal_scale_ = diagonal_->fitting_scale(move_, change_, fixed_, direction_);
  }
  return true;
}

// L-BFGS understates the decrement, and a check that fails costs more than a few steps.
double OrthantStepper::unit_decrement() const {
  return diagonal_->row_curvature() * problem_.unit() * problem_.unit() / 100;
}

// It may take as long as the Hessian that it saves, with its factor and inverse.
Check OrthantStepper::check_with_probe() {
  Likelihood& rows = problem_.likelihood;
  if (probe_failed_ || problem_.design.sparse() == nullptr || rows.outputs() > 1) return {};
  const std::size_t size = in_play();
  const double share = static_cast<double>(size) / static_cast<double>(problem_.size());
  const double affordable =
      (share * share * hessian_cost(rows, size) + 3 * factoring_cost(size, 0)) / rows.pass_cost();
  if (affordable < least_products_to_probe) return {};
  const LinearSolve step =
      solve_with_probe(problem_, here_.theta, *diagonal_, fixed_, slope_, {problem_, affordable}, infinity);
  probe_failed_ = !step.finished;
  return step.finished ? check_by_probe(problem_, here_, step, *diagonal_) : Check();
}

Check OrthantStepper::check() {
  if (problem_.options.l2 > 0) {
    const Check bound = check_by_penalty(problem_, here_, slope_, *diagonal_);
    if (bound.passed()) return bound;
  }
  if (role_ == Role::inner) return {};
  if (role_ == Role::opening && !keeps_going()) return problem_.options.l2 > 0 ? Check() : check_with_probe();
  const std::optional<Indices> columns = few_columns();
  if (!columns) return check_by_estimate(problem_, here_, slope_, *diagonal_, fixed_);
  Narrowing part(problem_, *columns);
  const Iterate point{part.narrowed(here_.theta), {}, here_.rows, here_.loss};
  return check_by_estimate(part.problem(), point, part.narrowed(slope_),
                           Diagonal(part.problem(), point.theta), part.narrowed(fixed_));
}

}  // namespace thalweg::glm
