#include "minimize/verdict.hpp"

#include <fmt/core.h>

#include <thalweg/base/wording.hpp>

#include "diagnosis/analysis_words.hpp"
#include "diagnosis/check.hpp"
#include "diagnosis/figures.hpp"
#include "diagnosis/finding_words.hpp"

namespace thalweg {
namespace {

struct Measured {
  Spectrum spectrum;
  Analysis analysis;

  // A swing along the stiffest direction that has not begun does not grow.
  bool swings(const Sample& at) const {
    return dot(spectrum.vectors.row(spectrum.values.size() - 1), at.gradient) != 0;
  }
  bool past_limit() const { return analysis.regime == Regime::diverging && analysis.curvature.rate_limit; }
};

class Judge {
 public:
  Judge(const Evidence& evidence, Result& result)
      : evidence_(evidence), sampler_(evidence.sampler), point_(evidence.point), result_(result) {}

  void pass() {
    const RateStepper* stepper = evidence_.rate_stepper;
    if (stepper != nullptr && !evidence_.hurried && diverged(*stepper)) return;
    const std::optional<Finding>& finding = evidence_.finding;
    if (finding && !evidence_.fault && is_at_minimum(sampler_, point_.x, *finding)) {
      result_.outcome = Outcome::converged;
      result_.message = converged_words(sampler_, point_, *finding, evidence_.options.names);
      return;
    }
    if (evidence_.hurried) {
      result_.message += " The point was not checked, to save the time. " + evidence_.fault.value_or("");
      return conclude({{}, {.loss = point_.loss, .gradient = point_.gradient}});
    }
    Measured measured = measure(point_);
    if (result_.outcome == Outcome::stalled && !evidence_.fault && finding && runs_away(*finding)) {
      Finding endless = *finding;
      endless.kind = Finding::Kind::endless;
      result_.outcome = Outcome::unbounded;
      result_.message = "Unbounded. " + obstacle_words(endless, evidence_.options.names);
    } else {
      result_.message.append(" ").append(reason(measured));
    }
    conclude(std::move(measured));
  }

 private:
  Measured measure(const Sample& at) {
    // Only the options that the figures need: the rest may be large.
    Options setting{.method = evidence_.options.method,
                    .momentum = evidence_.options.momentum,
                    .names = evidence_.options.names};
    Vector stretch;
    if (const RateStepper* stepper = evidence_.rate_stepper;
        stepper != nullptr && setting.method != "adaptive") {
      setting.rate = stepper->rate();
      if (setting.method == "adam") stretch.resize(at.size());
      for (std::size_t i = 0; i < stretch.size(); ++i) stretch[i] = 1 / std::sqrt(stepper->rule().divisor(i));
    }
    const std::size_t share = sampler_.objective().exact ? Sampler::most_measured : result_.evaluations / 2;
    const std::size_t products = std::clamp<std::size_t>(share, 30, Sampler::most_measured);
    Measured measured{spectrum_at(sampler_, at, products, std::move(stretch))};
    measured.analysis = analysis_of(at, measured.spectrum, setting);
    return measured;
  }

  void conclude(Measured measured) {
    Analysis& analysis = result_.diagnosis.emplace(std::move(measured.analysis));
    analysis.exact = sampler_.objective().quadratic;
    if (!sampler_.has_loss()) analysis.loss = not_a_number;
    analysis.message = evidence_.hurried ? "The curvature was not measured."
                                         : describe(analysis, RateModel(evidence_.options).method(), 0);
    result_.message = finished(result_.message);
  }

  bool runs_away(const Finding& finding) {
    if (finding.kind == Finding::Kind::minimum) return false;
    return finding.kind == Finding::Kind::endless || has_run_away(sampler_, point_);
  }

  bool diverged(const RateStepper& stepper) {
    const Sample& start = sampler_.start();
    const bool steady =
        evidence_.options.schedule == Schedule::constant && evidence_.options.method != "adam";
    const bool foreseeable = sampler_.objective().quadratic && steady && evidence_.options.bounds.empty();
    const bool worse = sampler_.has_loss()
                           ? point_.loss - start.loss > 1e3 * sampler_.precision() * std::abs(start.loss)
                           : norm(point_.gradient) > norm(start.gradient);
    const bool at_minimum = evidence_.finding && is_at_minimum(sampler_, point_.x, *evidence_.finding);
    const bool swinging =
        stepper.growing_swings() >= std::clamp<std::size_t>(result_.steps, 1, 3) && !at_minimum;
    const bool blew_up = evidence_.overflowed && (worse || stepper.refused().loss == infinity);
    if (!(foreseeable || worse || swinging || evidence_.overflowed) ||
        (result_.steps == 0 && !evidence_.overflowed))
      return false;

    // Far out the curvature says little about the rate to use, so first look where the trouble began.
    for (const Sample* at : {&stepper.before_rise(), &point_}) {
      Measured measured = measure(*at);
      if (!measured.past_limit()) continue;
      if (!(worse || swinging || evidence_.overflowed) && (!measured.swings(point_) || at_minimum))
        return false;
      if (sampler_.has_loss() && !blew_up && runs_away_downhill()) return false;
      const Curvature& curvature = measured.analysis.curvature;
      report_divergence(
          past_the_limit(measured.analysis) + (curvature.best_rate ? best_rate_words(curvature) : advice()),
          std::move(measured));
      return true;
    }
    if (!blew_up || (sampler_.has_loss() && runs_away_downhill())) return false;
    report_divergence(fmt::format("at rate {} the steps grew until a value overflowed. {}",
                                  rounded(stepper.rate(), 6), advice()),
                      measure(stepper.before_rise()));
    return true;
  }

  bool runs_away_downhill() { return evidence_.overflowed && has_run_away(sampler_, point_); }

  void report_divergence(const std::string& why, Measured&& measured) {
    result_.outcome = Outcome::diverged;
    result_.message = "Diverged: " + why + evidence_.fault.value_or("");
    conclude(std::move(measured));
  }

  std::string reason(Measured& measured) {
    if (evidence_.fault) return *evidence_.fault;
    if (evidence_.overflowed)
      return fmt::format(
                 "At rate {} the step leaves the region where the loss is finite, so use a smaller one. ",
                 rounded(evidence_.rate_stepper->rate(), 6)) +
             advice();
    std::string obstacle =
        evidence_.finding ? obstacle_words(*evidence_.finding, evidence_.options.names) : "";
    if (!obstacle.empty()) return obstacle;
    if (evidence_.options.weight_decay > 0)
      return "Weight decay pulls toward zero, so the point is no minimum of the loss alone. ";
    if (evidence_.rate_stepper != nullptr && evidence_.options.method != "adaptive") return pace(measured);

    return still_falling() + condition_words(measured.analysis.curvature) + advice();
  }

  std::string advice() const {
    const Options& options = evidence_.options;
    if (options.rate)
      return options.method == "gd" ? "Leave out --rate to let Thalweg choose. "
                                    : "Leave out --method and --rate to let Thalweg choose. ";
    if (result_.outcome == Outcome::stopped) return "Let it run for longer. ";
    if (options.method != "auto" && sampler_.has_loss()) return "Leave out --method to let Thalweg choose. ";
    return "Start again from this point, or write the loss in parameters that depend less on each other. ";
  }

  std::string still_falling() const {
    const std::optional<Finding>& finding = evidence_.finding;
    const std::string slope = rounded(norm(point_.gradient));
    if (!finding || !(finding->best.loss < point_.loss))
      return fmt::format("No minimum is shown yet: the gradient's norm is {}. ", slope);
    return fmt::format("It is not at a minimum yet: the loss falls by at least {} more. ",
                       rounded(point_.loss - finding->best.loss));
  }

  // Why a rule with a rate has not arrived.
  std::string pace(Measured& measured) {
    Analysis& analysis = measured.analysis;
    const Curvature& curvature = analysis.curvature;
    const Options& options = evidence_.options;

    const std::string stiff = mainly(curvature.stiffest);
    if (options.schedule != Schedule::constant)
      return still_falling() + condition_words(curvature) + advice();
    if (curvature.rate_limit &&
        (analysis.regime == Regime::bouncing || analysis.regime == Regime::diverging) &&
        measured.swings(point_)) {
      return fmt::format("It bounces along {}: rate {} is {} the limit here, {}. ", stiff,
                         rounded(*analysis.rate, 6), analysis.regime == Regime::bouncing ? "at" : "past",
                         rounded(*curvature.rate_limit)) +
             best_rate_words(curvature) + advice();
    }
    if (options.method == "gd" && evidence_.rate_stepper->keeps_swinging()) {
      return fmt::format(
                 "It does not settle: it keeps swinging from side to side, so rate {} is too large for this "
                 "valley. ",
                 rounded(*analysis.rate, 6)) +
             advice();
    }
    const Vector offset = offset_from_bottom(measured.spectrum, point_.gradient);
    Vector within(offset.size());
    for (std::size_t i = 0; i < within.size(); ++i) {
      const double bottom = point_.x[i] - offset[i];
      within[i] = allowed_error(sampler_, i, std::abs(bottom) < 1e-9 * std::abs(offset[i]) ? 0 : bottom);
    }
    const bool foreseeable = curvature.min >= 0;
    const auto steps =
        foreseeable ? steps_until(measured.spectrum, RateModel(options), *analysis.rate, offset, within)
                    : std::nullopt;
    if (!(steps > 0U)) return still_falling() + condition_words(curvature) + advice();
    const double slowest = analysis.factors.front(), swing = -analysis.factors.back();
    const bool zigzag = (swing > std::abs(slowest) * (1 + 1e-9) && measured.swings(point_)) || slowest < 0;
    const char* motion = zigzag ? "zig-zagging" : (slowest > 0.9 ? "crawling" : "gliding");
    return fmt::format("Still {} along {}: about {} more {}. ", motion,
                       zigzag ? stiff : mainly(curvature.gentlest), rounded(static_cast<double>(*steps), 2),
                       *steps == 1 ? "step" : "steps") +
           condition_words(curvature) + advice();
  }

  const Evidence& evidence_;
  Sampler& sampler_;
  const Sample& point_;
  Result& result_;
};

}  // namespace

void pass_verdict(const Evidence& evidence, Result& result) { Judge(evidence, result).pass(); }

}  // namespace thalweg
