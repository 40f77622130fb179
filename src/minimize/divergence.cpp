#include "minimize/divergence.hpp"

#include "diagnosis/check.hpp"

namespace thalweg {
namespace {

bool is_worse_than_the_start(const Evidence& evidence) {
  const Sample& start = evidence.sampler.start();
  if (!evidence.sampler.has_loss()) return norm(evidence.point.gradient) > norm(start.gradient);
  return evidence.point.loss - start.loss > 1e3 * evidence.sampler.precision() * std::abs(start.loss);
}

bool swings_have_grown(const Evidence& evidence) {
  const std::size_t enough = std::clamp<std::size_t>(evidence.run.steps, 1, 3);
  return evidence.rate_stepper->growing_swings() >= enough && !evidence.at_minimum();
}

// On a quadratic, a constant rate past the limit is bound to diverge, even before that shows.
bool is_foreseeable(const Evidence& evidence) {
  const Options& options = evidence.options;
  return evidence.sampler.objective().quadratic && options.schedule == Schedule::constant &&
         options.method != "adam" && options.bounds.empty() && !evidence.at_minimum();
}

}  // namespace

std::optional<Measured> find_divergence(const Evidence& evidence) {
  const RateStepper* stepper = evidence.rate_stepper;
  if (stepper == nullptr || evidence.hurried || (evidence.run.steps == 0 && !evidence.overflowed)) return {};
  const bool worse = is_worse_than_the_start(evidence);
  // Noise swings by itself, and spoils the measured curvature.
  if (evidence.fault && !evidence.overflowed && !(worse && evidence.sampler.has_loss())) return {};
  const bool shows = worse || evidence.overflowed || swings_have_grown(evidence);
  if (!shows && !is_foreseeable(evidence)) return {};
  // An overflow at the end of a long fall is the loss's doing, not the rate's.
  if (evidence.overflowed && evidence.sampler.has_loss() && has_run_away(evidence.sampler, evidence.point))
    return {};

  // Far out the curvature says little about the rate to use, so first look where the trouble began.
  Measured early = evidence.measure(stepper->before_rise());
  if (early.past_limit() && (shows || early.swings(evidence.point))) return early;
  if (!shows) return {};
  if (Measured late = evidence.measure(evidence.point); late.past_limit()) return late;
  if (evidence.overflowed && (worse || stepper->refused().loss == infinity)) return early;
  return {};
}

}  // namespace thalweg
