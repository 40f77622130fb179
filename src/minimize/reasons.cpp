#include "minimize/reasons.hpp"

#include <fmt/core.h>

#include <thalweg/base/wording.hpp>

#include "diagnosis/analysis_words.hpp"
#include "diagnosis/check.hpp"
#include "diagnosis/figures.hpp"
#include "diagnosis/finding_words.hpp"

namespace thalweg {
namespace {

std::string advice(const Evidence& evidence) {
  const std::string& method = evidence.options.method;
  const bool flags = evidence.options.command_line;
  if (evidence.rate_given) {
    if (!flags) return "Without a rate, the method auto needs no tuning. ";
    return method == "gd" ? "Leave out --rate to let Thalweg choose. "
                          : "Leave out --method and --rate to let Thalweg choose. ";
  }
  const StoppedBy rule = evidence.run.stopped_by;
  if (rule == StoppedBy::gradient || rule == StoppedBy::loss_change)
    return "Tighten the tolerance, or leave it out. ";
  if (rule != StoppedBy::automatic) return "Let it run for longer. ";
  if (method != "auto" && evidence.sampler.has_loss())
    return flags ? "Leave out --method to let Thalweg choose. " : "The method auto needs no tuning. ";
  return "Start again from this point, or write the loss in parameters that depend less on each other. ";
}

std::string still_falling(const Evidence& evidence) {
  const std::optional<Finding>& finding = evidence.finding;
  const std::string slope = rounded(norm(evidence.point.gradient));
  if (!finding || !(finding->best.loss < evidence.point.loss))
    return fmt::format("No minimum is shown yet: the gradient's norm is {}. ", slope);
  return fmt::format("It is not at a minimum yet: the loss falls by at least {} more. ",
                     rounded(evidence.point.loss - finding->best.loss));
}

// Why a rule with a rate has not arrived.
std::string pace(const Evidence& evidence, const Measured& measured) {
  const Analysis& analysis = measured.analysis;
  const Curvature& curvature = analysis.curvature;
  const Options& options = evidence.options;

  const std::string stiff = mainly(curvature.stiffest);
  if (options.schedule != Schedule::constant)
    return still_falling(evidence) + condition_words(curvature) + advice(evidence);
  if (curvature.rate_limit && (analysis.regime == Regime::bouncing || analysis.regime == Regime::diverging) &&
      measured.swings(evidence.point)) {
    return fmt::format("It bounces along {}: rate {} is {} the limit here, {}. ", stiff,
                       rounded(*analysis.rate, 6), analysis.regime == Regime::bouncing ? "at" : "past",
                       rounded(*curvature.rate_limit)) +
           best_rate_words(curvature) + advice(evidence);
  }
  if (options.method == "gd" && evidence.rate_stepper->keeps_swinging()) {
    return fmt::format(
               "It does not settle: it keeps swinging from side to side, so rate {} is too large for this "
               "valley. ",
               rounded(*analysis.rate, 6)) +
           advice(evidence);
  }
  const Vector offset = offset_from_bottom(measured.spectrum, evidence.point.gradient);
  Vector within(offset.size());
  for (std::size_t i = 0; i < within.size(); ++i) {
    const double bottom = evidence.point.x[i] - offset[i];
    within[i] =
        allowed_error(evidence.sampler, i, std::abs(bottom) < 1e-9 * std::abs(offset[i]) ? 0 : bottom);
  }
  const bool foreseeable = curvature.min >= 0;
  const auto steps = foreseeable
                         ? steps_until(measured.spectrum, RateModel(options), *analysis.rate, offset, within)
                         : std::nullopt;
  if (!(steps > 0U)) return still_falling(evidence) + condition_words(curvature) + advice(evidence);
  const double slowest = analysis.factors.front(), swing = -analysis.factors.back();
  const bool zigzag =
      (swing > std::abs(slowest) * (1 + 1e-9) && measured.swings(evidence.point)) || slowest < 0;
  const char* motion = zigzag ? "zig-zagging" : (slowest > 0.9 ? "crawling" : "gliding");
  return fmt::format("Still {} along {}: about {} more {}. ", motion,
                     zigzag ? stiff : mainly(curvature.gentlest), rounded(static_cast<double>(*steps), 2),
                     *steps == 1 ? "step" : "steps") +
         condition_words(curvature) + advice(evidence);
}

}  // namespace

std::string why_it_diverged(const Evidence& evidence, const Measured& measured) {
  if (!measured.past_limit()) {
    return fmt::format("at rate {} the steps grew until a value overflowed. {}",
                       rounded(evidence.rate_stepper->rate(), 6), advice(evidence));
  }
  const Curvature& curvature = measured.analysis.curvature;
  return past_the_limit(measured.analysis) +
         (curvature.best_rate ? best_rate_words(curvature) : advice(evidence));
}

std::string why_it_fell_short(const Evidence& evidence, const Measured& measured) {
  if (evidence.fault) return *evidence.fault;
  if (evidence.overflowed) {
    return fmt::format(
        "At rate {} the step leaves the region where the loss is finite, so use a smaller one. {}",
        rounded(evidence.rate_stepper->rate(), 6), advice(evidence));
  }
  std::string obstacle = evidence.finding ? obstacle_words(*evidence.finding, evidence.options.names) : "";
  if (!obstacle.empty()) return obstacle;
  if (evidence.options.weight_decay > 0) {
    return "Weight decay pulls toward zero, so the point is no minimum of the loss alone. ";
  }
  if (measured.analysis.rate) return pace(evidence, measured);
  return still_falling(evidence) + condition_words(measured.analysis.curvature) + advice(evidence);
}

}  // namespace thalweg
