#include "descent/rate_stepper.hpp"

#include <thalweg/descent/descent.hpp>

namespace thalweg {
namespace {

constexpr int most_halvings = 1100;  // From any double down to zero.
constexpr std::size_t adam_patience = 100;

double distance(ConstSpan a, ConstSpan b) {
  double largest = 0, sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  if (largest == 0) return 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) / largest * ((a[i] - b[i]) / largest);
  return largest * std::sqrt(sum);
}

std::string rule_name(const Options& options) {
  const std::string method = chosen_method(options);
  return method == "adaptive" ? "gd" : method;
}

}  // namespace

double secant_curvature(const Sample& from, const Sample& to) {
  const double moved = distance(from.x, to.x);
  return moved == 0 ? 0 : distance(from.gradient, to.gradient) / moved;
}

RateStepper::RateStepper(Sampler& sampler, const Sample& from, const Options& options, double rate,
                         bool guarded)
    : SampleStepper(sampler, from),
      rate_(rate),
      options_(options),
      rule_(make_rate_rule<double>(rule_name(options), from.size(), options)),
      guarded_(guarded),
      divides_(options.method == "adam"),
      before_rise_(from),
      gradient_length_(norm(from.gradient)),
      // A tolerance of the user's own is followed for as long as the point moves at all.
      share_(options.stop.gradient_tolerance || options.stop.loss_tolerance ? epsilon : 1e-7) {}

bool RateStepper::try_step() {
  const std::size_t length = options_.stop.steps.value_or(Descent::default_budget);
  const double rate = rate_ * rate_factor(options_.schedule, steps_, length);
  copy(there_.x, here_.x);
  rule_->step(there_.x, here_.gradient, rate);
  for (int halving = 0;; ++halving) {
    there_.loss = infinity;
    if (all_finite(there_.x)) sampler_.evaluate(there_);
    if (there_.finite()) return true;
    if (!guarded_ || halving == most_halvings || there_.loss == -infinity || !all_finite(there_.x))
      return false;
    rate_ /= 2;
    for (std::size_t i = 0; i < here_.size(); ++i) there_.x[i] = here_.x[i] + (there_.x[i] - here_.x[i]) / 2;
  }
}

Move RateStepper::advance() {
  if (std::exchange(wants_check_, false)) {
    share_ /= 10;
    return Move::settled;
  }
  if (!try_step()) return Move::overflowed;
  accept();
  ++steps_;
  const double before = std::exchange(gradient_length_, norm(here_.gradient));
  const bool turned = dot(here_.gradient, there_.gradient) < 0;
  const bool swung = turned && gradient_length_ > before * (1 + 1e-9);
  growing_swings_ = swung ? growing_swings_ + 1 : 0;
  if (!rose_ && (swung || here_.loss > there_.loss)) {
    before_rise_ = there_;
    rose_ = true;
  }
  if (turned && gradient_length_ >= before * (1 - 1e-9) && !barely_moved(1e-6)) last_lasting_swing_ = steps_;
  adapt();
  wants_check_ = !options_.stop.steps && barely_moved(share_);
  return Move::moved;
}

void RateStepper::adapt() {
  if (!guarded_) return;
  if (divides_) {
    // Adam's steps do not shrink with the gradient, so its rate is halved on each plateau.
    const double measure = sampler_.has_loss() ? here_.loss : gradient_length_;
    steps_without_gain_ = measure < lowest_ ? 0 : steps_without_gain_ + 1;
    lowest_ = std::min(lowest_, measure);
    if (steps_without_gain_ % adam_patience == adam_patience - 1) rate_ /= 2;
  } else if (const double curvature = secant_curvature(there_, here_);
             rate_ * curvature > 1.25 && !barely_moved(1e-10)) {
    rate_ = 1 / curvature;
  }
}

}  // namespace thalweg
