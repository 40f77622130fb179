#include "models/glm/model_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/wide_start.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t most_fresh_starts = 5;
// Where a pass takes under a millisecond, more digits than the check needs cost nothing that one notices.
constexpr double cheap_pass = 4e6;
constexpr double cheap_error = 1e-11;

}  // namespace

ModelStepper::ModelStepper(Problem& problem, Vector start)
    : problem_(problem),
      here_{std::move(start)},
      trial_{Vector(problem.size())},
      slope_(problem.size()),
      direction_(problem.size()) {
  const bool from_zero = here_.theta.empty();
  here_.theta.resize(problem.size());
  here_.loss = problem.targets.zero_loss;
  if (!from_zero || problem.options.descent.stop.gradient_tolerance) refresh();
}

Move ModelStepper::step() {
  if (!std::exchange(opened_, true) && open()) return Move::moved;
  while (true) {
    take_aim();
    check_ = {};
    if (!is_stuck() && is_slow() && sharpen()) continue;
    checked_ = is_stuck() || decrement_ <= std::min(goal(), next_check_);
    if (checked_) check_ = check();
    if (simplify()) {
      start_afresh();
    } else if (check_.passed()) {
      return Move::settled;
    } else if (is_stuck()) {
      if (++fresh_starts_ > most_fresh_starts || !sharpen()) return Move::settled;
      start_afresh();
    } else if (!check_.blunt || !sharpen()) {
      const double shortfall = std::pow(Check::tolerance / check_.error, 2);
      if (checked_) next_check_ = decrement_ * std::clamp(shortfall, 1e-4, 0.5);
      if (advance()) return Move::moved;
      blocked_ = true;
    }
  }
}

Vector ModelStepper::guess() { return wide_start(problem_); }

// The first move needs no model: the loss of the intercepts alone is known from the targets.
bool ModelStepper::open() {
  const double before = here_.loss, null_loss = problem_.targets.null_loss;
  if (here_.gradient.empty() || before > null_loss) {
    trial_.theta = guess();
    if (!trial_.theta.empty()) problem_.evaluate(trial_);
    if (trial_.theta.empty() || !(trial_.loss < null_loss)) {
      trial_.theta = problem_.null_model();
      problem_.evaluate(trial_);
    }
    std::swap(here_, trial_);
    problem_.steepest_slope(here_, slope_);
    return here_.theta != trial_.theta;
  }
  return false;
}

void ModelStepper::take_aim() {
  decrement_ = aim();
  if (model_is_fresh()) model_decrement_ = decrement_;
}

double ModelStepper::goal() const {
  const bool slow = gains_digits_slowly() && problem_.design.sparse() != nullptr;
  const bool cheap = problem_.likelihood.pass_cost() < cheap_pass / (slow ? 40 : 1);
  // An ill-conditioned linear model gains digits until rounding stops it.
  if (cheap && problem_.quadratic() && problem_.likelihood.precise) return 0;
  const double error =
      cheap ? cheap_error : std::clamp(problem_.options.accuracy, cheap_error, Check::tolerance);
  // While a step would still take away much of the loss, the fit may be an exact one.
  const double exact = std::max(1e-6 * here_.loss, std::pow(epsilon * problem_.unit(), 2));
  return std::min(error * error * unit_decrement(), exact);
}

// A new model must promise to save its cost. Waiting until half of that has been spent on the old one
// limits the waste if it does not.
bool ModelStepper::is_slow() const {
  const double cost = sharpening_cost();
  const auto spent = static_cast<double>(problem_.likelihood.passes() - model_passes_);
  // The Hessian of a linear model is sure to end the run, and the first steps flatter the rate of the others.
  const double wait = problem_.quadratic() ? std::min(cost / 2, 5 + cost / 16) : cost / 2;
  if (model_is_fresh() || idle_steps_ > 0 || spent < wait || decrement_ <= goal()) return false;
  // One step from far away says little about the rate to come.
  if (steps_with_model_ < 2 && problem_.likelihood.pass_cost() > cheap_pass) return false;
  const double gained = std::log(model_decrement_ / decrement_), needed = std::log(decrement_ / goal());
  return needed * spent > gained * (cost + 5);
}

bool ModelStepper::search(FunctionRef<void(double, Span)> place, FunctionRef<double(double)> slope) {
  const auto along = [&](double length) {
    place(length, trial_.theta);
    problem_.evaluate(trial_);
    return LinePoint{trial_.loss, slope(length)};
  };
  const double noise = problem_.loss_noise(here_);
  if (!line_search(along, {here_.loss, -decrement_}, {.loss_noise = noise})) return false;
  if (trial_.theta == here_.theta) return false;
  std::swap(here_, trial_);
  problem_.steepest_slope(here_, slope_);
  const bool progress = decrement_ < least_decrement_ / 2 || trial_.loss - here_.loss > 4 * noise;
  if (progress) least_decrement_ = decrement_;
  idle_steps_ = progress ? 0 : idle_steps_ + 1;
  last_decrement_ = decrement_;
  ++steps_with_model_;
  checked_ = false;
  return true;
}

void ModelStepper::refresh() {
  problem_.evaluate(here_);
  problem_.steepest_slope(here_, slope_);
}

void ModelStepper::note_new_model() {
  model_passes_ = problem_.likelihood.passes();
  steps_with_model_ = 0;
}

void ModelStepper::start_afresh() {
  blocked_ = false;
  idle_steps_ = 0;
  least_decrement_ = next_check_ = infinity;
}

const Iterate& ModelStepper::here() {
  if (here_.gradient.empty()) refresh();
  return here_;
}

const Check& ModelStepper::verdict() {
  if (checked_) return check_;
  here();
  take_aim();
  check_ = {};
  // Far from the minimum, a check would only keep the user waiting.
  const double reachable = Check::tolerance * Check::tolerance * unit_decrement();
  while (decrement_ <= 1e4 * reachable && (check_ = check()).blunt && sharpen()) take_aim();
  if (check_.passed()) simplify();
  checked_ = true;
  return check_;
}

ConstSpan ModelStepper::point() const {
  user_point_.resize(problem_.user_size());
  problem_.to_user(here_.theta, user_point_);
  return user_point_;
}

ConstSpan ModelStepper::gradient() const {
  if (here_.gradient.empty()) return {};
  Vector& out = user_gradient_;
  out.resize(problem_.user_size());
  problem_.gradient_to_user(here_.gradient, out);
  for (std::size_t j = 0; j < problem_.l1.size(); ++j) {
    if (!problem_.l1[j].exists()) continue;
    double& slope = out[problem_.user_index(j)];
    slope = problem_.user_kink.shortest_subgradient(slope, here_.theta[j]);
  }
  return out;
}

double ModelStepper::gradient_norm() const { return norm(gradient()); }

}  // namespace thalweg::glm
