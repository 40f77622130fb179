#include "models/glm/newton_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/descent/descent.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/flat.hpp"
#include "models/glm/fresh_heading.hpp"
#include "models/glm/separation.hpp"

namespace thalweg::glm {
namespace {

constexpr double least_sampled_rows_for_a_coefficient = 100;

// Applying the pairs should not take much longer than a pass.
std::size_t pairs_for(const Problem& problem) {
  if (problem.size() <= most_dense_coefficients) return LbfgsMemory::default_pairs;
  const auto pairs = static_cast<std::size_t>(problem.likelihood.pass_cost()) / (6 * problem.size());
  return std::clamp<std::size_t>(pairs, 4, LbfgsMemory::default_pairs);
}

}  // namespace

NewtonStepper::NewtonStepper(Problem& problem, Vector start, bool rough)
    : ModelStepper(problem, std::move(start)),
      rough_(rough),
      slots_(Slots::of(problem)),
      stride_(!rough && slots_.fit_in_memory() && slots_.levels.empty() ? Sample::stride_for(problem) : 1),
      memory_(problem.size(), pairs_for(problem)),
      move_(problem.size()),
      change_(problem.size()),
      columns_examined_(rough || problem.penalised()) {}

Sample& NewtonStepper::sample() { return sample_ ? *sample_ : sample_.emplace(problem_, stride_); }

// The sample's own fit, to within its sampling error, or that of a wide design by way of its rows.
Vector NewtonStepper::guess() {
  if (!rough_ && stride_ == 1) return ModelStepper::guess();
  const double rows = problem_.targets.rows / static_cast<double>(stride_);
  const auto size = static_cast<double>(problem_.size());
  if (stride_ == 1 || problem_.quadratic() || rows < least_sampled_rows_for_a_coefficient * size) return {};
  // The sample may be separable or singular where the whole is not, so it gets a light penalty.
  Problem& part = sample().problem();
  for (std::size_t j = 0; j < part.size(); ++j) part.l2[j] += j % part.design.width() == 0 ? 0 : 0.05 / rows;
  NewtonStepper stepper(part, {}, true);
  const Options options;
  Descent descent(stepper, options, 30);
  while (descent.step() && stepper.decrement() > 2 * stepper.here().loss * size / rows) {
  }
  return stepper.here().theta;
}

double NewtonStepper::cost_of(Model model) const {
  const double pass = problem_.likelihood.pass_cost();
  // Each new diagonal is nearer to the last, so it has to wait longer.
  if (model == Model::diagonal) return std::ldexp(4.0, static_cast<int>(diagonals_built_));
  const std::size_t size = slots_.others.size();
  const double factoring = factoring_cost(size, slots_.levels.size());
  const double summing = hessian_cost(problem_.likelihood, size);
  if (model == Model::root) return root_cost(problem_.likelihood, size + slots_.levels.size()) / pass;
  return (summing / static_cast<double>(model == Model::sampled ? stride_ : 1) + factoring) / pass;
}

NewtonStepper::Model NewtonStepper::first_model() const {
  if (!slots_.fit_in_memory()) return Model::diagonal;
  const Model factored = stride_ > 1 ? Model::sampled : Model::whole;
  // Without a penalty the check needs a factor, and that of a linear model never goes stale.
  if (sample_ || (problem_.quadratic() && !problem_.penalised())) return factored;
  const double cost = cost_of(factored);
  return cost > 12 && cost * problem_.likelihood.pass_cost() > 3e7 ? Model::diagonal : factored;
}

NewtonStepper::Model NewtonStepper::next_model() const {
  const bool stale = !problem_.quadratic() && !model_is_fresh();
  if (model_ == Model::diagonal && slots_.fit_in_memory()) return stride_ > 1 ? Model::sampled : Model::whole;
  if (model_ == Model::sampled) {
    // Built near the minimum, it can be at fault only through its rows.
    return stale && first_decrement_of_model() > 0.02 * row_curvature() ? Model::sampled : Model::whole;
  }
  if (stale) return model_;
  const bool may_help = model_ == Model::whole && factor_->least_pivot() < 1e-4;
  return may_help && root_is_affordable(problem_.likelihood, problem_.free_coefficients().size())
             ? Model::root
             : Model::none;
}

double NewtonStepper::sharpening_cost() const {
  const Model next = next_model();
  return next == Model::none ? infinity : cost_of(next);
}

bool NewtonStepper::sharpen() {
  // The check needs the Hessian as it is.
  must_be_exact_ = check_.blunt;
  const bool undamp = must_be_exact_ && damping_.on();
  if (must_be_exact_) damping_.turn_off();
  const Model next = undamp ? model_ : next_model();
  if (next != Model::none) build(next);
  return next != Model::none;
}

void NewtonStepper::build(Model model) {
  model == Model::diagonal ? build_diagonal() : build_factor(model);
  model_theta_ = here_.theta;
  note_new_model();
}

void NewtonStepper::build_diagonal() {
  model_ = Model::diagonal;
  diagonal_.emplace(problem_, here_.theta);
  ++diagonals_built_;
  if (!slots_.fit_in_memory()) examine_columns();
}

// Once in a run. Returns whether it held any.
bool NewtonStepper::examine_columns() {
  if (std::exchange(columns_examined_, true)) return false;
  const Flags held = problem_.held;
  (slots_.fit_in_memory() ? hold_redundant_columns : hold_constant_columns)(problem_, here_.theta);
  if (problem_.held == held) return false;
  slots_ = Slots::of(problem_);
  refresh();
  return true;
}

void NewtonStepper::factorise(Model model) {
  model_ = model;
  memory_.clear();
  if (model == Model::root) {
    damping_.turn_off();
    factor_.emplace(problem_,
                    root_of(problem_, problem_.likelihood, here_.theta, problem_.free_coefficients()));
    return;
  }
  Likelihood& rows = model == Model::sampled ? sample().problem().likelihood : problem_.likelihood;
  Hessian hessian = hessian_of(problem_, rows, here_.theta, slots_);
  damping_.apply(hessian, problem_.likelihood, slope_);
  factor_.emplace(problem_, hessian);
  // Damping would hide redundant columns and a poor sample, so those are dealt with first.
  const bool no_other_cause = columns_examined_ && (model == Model::whole || rough_);
  if (factor_->least_pivot() > 0 || !no_other_cause || root_comes_first() || must_be_exact_ || damping_.on())
    return;
  damping_.note_overshoot();
  damping_.apply(hessian, problem_.likelihood, slope_);
  factor_.emplace(problem_, hessian);
}

// A Hessian that is singular to rounding has either nearly collinear columns, which QR resolves, or rows
// that have lost their curvature, for which damping is the cheaper cure.
bool NewtonStepper::root_comes_first() const {
  const std::size_t size = slots_.others.size() + slots_.levels.size();
  if (rough_ || !root_is_affordable(problem_.likelihood, size)) return false;
  return problem_.quadratic() || must_be_exact_ || root_cost(problem_.likelihood, size) < 1e7;
}

void NewtonStepper::build_factor(Model model) {
  factorise(model);
  if (rough_) return;
  const bool singular = factor_->least_pivot() == 0;
  if (singular && examine_columns()) return build_factor(model);
  if (singular && model == Model::sampled) return build_factor(Model::whole);
  if (singular && model == Model::whole && root_comes_first()) return build_factor(Model::root);
  // The gradient's rounding grows with the square of the design's condition number.
  const bool cheap = problem_.likelihood.pass_cost() < 3e5 && problem_.quadratic();
  const bool needs_digits =
      model == Model::root || (factor_->least_pivot() < (cheap ? 1e-3 : 1e-8) && !singular && !damping_.on());
  if (needs_digits && !std::exchange(problem_.likelihood.precise, true)) refresh();
}

void NewtonStepper::precondition(Span v) {
  if (model_ != Model::diagonal) return factor_->solve(v);
  diagonal_->solve(v, problem_.held);
  scale(v, diagonal_scale_);
}

double NewtonStepper::aim() {
  if (model_ == Model::none) build(first_model());
  copy(direction_, slope_);
  memory_.apply(direction_, [&](Span v) { precondition(v); });
  scale(direction_, -1);
  return std::abs(dot(slope_, direction_));
}

bool NewtonStepper::advance() {
  copy(change_, slope_);
  double taken = 0;
  const auto place = [&](double length, Span theta) {
    step_from(theta, here_.theta, taken = length, direction_);
  };
  if (!search(place, [&](double) { return dot(trial_.gradient, direction_); })) return false;
  ++steps_;
  const bool factored = model_ == Model::sampled || model_ == Model::whole;
  if (taken < 0.1 && factored && !problem_.quadratic()) damping_.note_overshoot();
  // Nothing can improve on the whole Hessian of a quadratic.
  if (problem_.quadratic() && model_ >= Model::whole && factor_->least_pivot() > 0) return true;
  step_from(move_, here_.theta, -1, trial_.theta);
  step_from(change_, slope_, -1, change_);
  if (memory_.remember(move_, change_) && model_ == Model::diagonal) {
    diagonal_scale_ = diagonal_->fitting_scale(move_, change_, problem_.held, direction_);
  }
  return true;
}

double NewtonStepper::row_curvature() const {
  return model_ == Model::diagonal ? diagonal_->row_curvature() : factor_->row_curvature();
}

double NewtonStepper::unit_decrement() const {
  const double unit = problem_.unit() / (model_ == Model::sampled ? static_cast<double>(stride_) : 1);
  return row_curvature() * unit * unit;
}

Check NewtonStepper::check() {
  if (damping_.on()) return {.blunt = true};
  if (model_ == Model::sampled) {
    return check_by_factor(problem_, here_, slope_, *factor_,
                           {sample_->problem().likelihood, sample_->stride(), model_theta_});
  }
  if (model_ != Model::diagonal) {
    return check_by_factor(problem_, here_, slope_, *factor_, {problem_.likelihood, 1, model_theta_});
  }
  if (problem_.options.l2 > 0) {
    const Check bound = check_by_penalty(problem_, here_, slope_, *diagonal_);
    // A light penalty gives a bound that is out of reach.
    const double looseness = bound.error / std::sqrt(decrement() / unit_decrement());
    if (bound.passed() || (looseness < 1e4 && !is_stuck())) return bound;
  }
  if (slots_.fit_in_memory()) return {.blunt = true};
  return check_by_estimate(problem_, here_, slope_, *diagonal_, problem_.held);
}

// When separation is likely enough to look for, and under what miss a row is then a candidate.
std::optional<double> NewtonStepper::miss_to_try() {
  // No separated row is missed by much more than this.
  const double rows_decrement = problem_.targets.rows * decrement();
  const double miss = std::clamp(std::sqrt(rows_decrement), 1e-5, 0.05);
  const bool all_correct = here_.rows.correct > 1 - 0.1 / problem_.targets.rows;
  const bool lost_curvature =
      check_.blunt && model_ >= Model::whole && (damping_.on() || factor_->least_pivot() == 0);
  if (check_.runaway || lost_curvature || (is_stuck() && !check_.passed()) ||
      check_.basis == Check::Basis::estimate)
    return miss;
  if (model_ == Model::diagonal && steps_ >= next_step_to_try_) {
    next_step_to_try_ *= 2;
    return miss;
  }
  // Near a minimum Newton's method gains digits fast. Under separation each step divides the decrement by e.
  const bool creeping =
      model_ >= Model::whole && model_is_fresh() && rows_decrement < 0.01 && shrinkage() > 0.05;
  if (!(creeping || all_correct) || decrement() >= next_decrement_to_try_) return {};
  next_decrement_to_try_ = decrement() / 10;
  return all_correct ? 1 : miss;
}

// θ has gone far along a separating direction, but large finite coefficients can hide that. The next step has
// none. A fresh heading costs a fit of its own, so it waits until the run has failed a check.
bool NewtonStepper::find_separation(double miss) {
  if (separate(problem_, here_.theta, here_.theta, miss)) return true;
  if (!factor_) return false;
  if (separate(problem_, here_.theta, direction_, miss)) return true;
  if (!is_stuck() && !check_.runaway) return false;
  const Vector heading = fresh_heading(problem_, here_.theta, miss);
  return !heading.empty() && separate(problem_, heading, heading, miss);
}

bool NewtonStepper::simplify() {
  if (rough_ || !problem_.may_separate() || problem_.free_coefficients().empty()) return false;
  const std::optional<double> miss = miss_to_try();
  if (!miss) return false;
  // A factor that raised no doubt has already shown that no column is redundant.
  const bool held_more = !factor_ && examine_columns();
  if (!find_separation(*miss) && !held_more) return false;
  slots_ = Slots::of(problem_);
  columns_examined_ = true;
  stride_ = 1;
  must_be_exact_ = false;
  memory_.clear();
  next_decrement_to_try_ = infinity;
  refresh();
  build(slots_.fit_in_memory() ? Model::whole : Model::diagonal);
  return true;
}

}  // namespace thalweg::glm
