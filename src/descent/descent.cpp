#include <thalweg/descent/descent.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/base/wording.hpp>

namespace thalweg {

Descent::Descent(Stepper& stepper, const Options& options, std::size_t budget, Stopwatch clock)
    : stepper_(&stepper), options_(options), budget_(budget), clock_(clock), valid_start_(stepper.finite()) {
  validate(options);
  run_.start_loss = stepper.loss();
  announce();
}

bool Descent::step() {
  if (!valid_start_) return false;
  run_.stopped_by = rule_that_holds();
  if (run_.stopped_by != StoppedBy::automatic || budget_spent()) return false;
  const double before = stepper_->loss();
  last_move_ = stepper_->step();
  if (last_move_ == Move::validation_rose) run_.stopped_by = StoppedBy::validation;
  if (last_move_ != Move::moved) return false;
  ++run_.steps;
  loss_change_ = std::abs(stepper_->loss() - before);
  announce();
  return true;
}

void Descent::run() {
  while (step()) {
  }
}

StoppedBy Descent::rule_that_holds() const {
  const StopRules& stop = options_.stop;
  if (stop.gradient_tolerance && stepper_->gradient_norm() <= *stop.gradient_tolerance) {
    return StoppedBy::gradient;
  }
  if (stop.loss_tolerance && loss_change_ <= *stop.loss_tolerance) return StoppedBy::loss_change;
  if (stop.steps && run_.steps >= *stop.steps) return StoppedBy::steps;
  if (stop.seconds && options_.ranks->any(clock_.seconds() >= *stop.seconds)) return StoppedBy::time;
  if (options_.interrupted && options_.ranks->any(options_.interrupted())) return StoppedBy::interrupt;
  return StoppedBy::automatic;
}

void Descent::announce() {
  if (options_.record_path) {
    const ConstSpan point = stepper_->point();
    run_.path.emplace_back(point.begin(), point.end());
    run_.losses.push_back(stepper_->loss());
    if (const auto held_out = stepper_->validation_loss()) run_.validation_losses.push_back(*held_out);
  }
  if (!options_.on_step) return;
  Progress progress{run_.steps,       stepper_->point(),           stepper_->gradient(),
                    stepper_->loss(), stepper_->validation_loss(), stepper_->share_done(),
                    clock_.seconds()};
  const auto at_least = [&](double share) {
    progress.share_done = std::clamp(share, progress.share_done.value_or(0), 1.0);
  };
  const StopRules& stop = options_.stop;
  if (stop.steps > 0U) at_least(static_cast<double>(run_.steps) / static_cast<double>(*stop.steps));
  if (stop.seconds > 0) at_least(progress.seconds / *stop.seconds);
  options_.on_step(progress);
}

std::string Descent::how_it_ended() const {
  if (!valid_start_) return "The loss or its gradient is not finite at the start.";
  const std::string steps = counted(run_.steps, "step");
  switch (run_.stopped_by) {
    case StoppedBy::steps:
      return fmt::format("Stopped after {}, as asked.", steps);
    case StoppedBy::gradient:
      return fmt::format("Stopped after {}: the gradient's norm {} is within the tolerance {}.", steps,
                         rounded(stepper_->gradient_norm()), rounded(*options_.stop.gradient_tolerance));
    case StoppedBy::loss_change:
      return fmt::format("Stopped after {}: the loss changed by {}, within the tolerance {}.", steps,
                         rounded(loss_change_), rounded(*options_.stop.loss_tolerance));
    case StoppedBy::validation:
      return fmt::format("Stopped after {}: the loss on the validation rows had started to rise.", steps);
    case StoppedBy::time:
      return fmt::format("Stopped after {}, at the time limit of {} s.", steps,
                         rounded(*options_.stop.seconds));
    case StoppedBy::interrupt:
      return fmt::format("Interrupted after {}.", steps);
    case StoppedBy::automatic:
      break;
  }
  if (budget_spent()) return fmt::format("Stalled: the budget of {} is spent.", steps);
  if (last_move_ == Move::overflowed)
    return fmt::format("Stalled after {}: the next value is not finite.", steps);
  return fmt::format("Stalled after {}.", steps);
}

Run Descent::finish() {
  run_.message = how_it_ended();
  run_.outcome = run_.stopped_by == StoppedBy::automatic ? Outcome::stalled : Outcome::stopped;
  if (!valid_start_) run_.outcome = Outcome::invalid_start;
  const ConstSpan point = stepper_->point();
  run_.parameters.assign(point.begin(), point.end());
  run_.loss = stepper_->loss();
  run_.evaluations = stepper_->evaluations();
  run_.seconds = clock_.seconds();
  return std::move(run_);
}

}  // namespace thalweg
