#include "network/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include <thalweg/base/wording.hpp>
#include <thalweg/diagnosis/rate_model.hpp>

namespace thalweg {
namespace {

constexpr double blow_up = 20;              ///< Times the first loss.
constexpr double least_useful_gain = 0.02;  ///< Over a constant answer.
constexpr double harmful_gap = 0.15;        ///< Between two losses, as a share of a constant answer's.
constexpr double crawling_share = 0.01;     ///< Of the rate's limit.

void add(std::string& text, const std::string& sentence) {
  if (!sentence.empty()) text += (text.empty() ? "" : " ") + sentence;
}

double judged_loss(const Checkpoint& checkpoint) {
  return checkpoint.validation_loss.value_or(checkpoint.loss);
}

bool useless(double loss, const Evidence& evidence) {
  return evidence.constant_loss > 0 && !(loss < (1 - least_useful_gain) * evidence.constant_loss);
}

// Rectifiers that a huge step has switched off leave a finite loss, which hides the blow-up. One batch with
// an outlier can also have a huge loss, so that alone is not enough.
bool blew_up(const NetworkFit& fit, const Evidence& evidence) {
  bool layer_died = false;
  for (std::size_t i = 0; i < fit.dead_units.size(); ++i) {
    layer_died = layer_died || fit.dead_units[i] == fit.network.shape.widths[i + 1];
  }
  const auto high = [&](const Checkpoint& checkpoint) { return checkpoint.loss > 2 * fit.start_loss; };
  return evidence.highest_loss > blow_up * fit.start_loss &&
         useless(judged_loss(fit.checkpoints.back()), evidence) &&
         (layer_died || std::ranges::any_of(fit.checkpoints, high));
}

// Adam rescales each weight's step, so the plain curvature sets it no limit.
std::optional<double> stable_rate(const std::string& method, const Options& options, double curvature) {
  if (method == "adam" || !(curvature > 0 && curvature < infinity)) return {};
  return RateModel({.method = method, .momentum = options.momentum}).limit(curvature);
}

std::string on_the_rate(const NetworkFit& fit, const Curvature& curvature, double rate, bool at_start) {
  if (curvature.stiffest.empty()) return {};
  const std::string measured = fmt::format("At the {}, the top curvature is {}, most of all in {}",
                                           at_start ? "start" : "weights kept", rounded(curvature.max),
                                           curvature.stiffest.front().name);
  if (!curvature.rate_limit) {
    return fmt::format(
        "{}. That limits gd to a rate of {}; Adam instead moves each weight by up to about its rate, {}.",
        measured, rounded(2 / curvature.max), rounded(rate));
  }
  const double limit = *curvature.rate_limit;
  const std::string against =
      rate >= limit ? fmt::format("{} times that", rounded(rate / limit, 2))
      : fit.outcome == Outcome::diverged
          ? "below that, but the curvature grows with the weights and varies from batch to batch"
      : rate < crawling_share * limit
          ? fmt::format("{} times less, so the run crawls", rounded(limit / rate, 2))
          : fmt::format("{}% of that", rounded(100 * rate / limit, 2));
  return fmt::format("{}, so {} needs a rate below {}; {} is {}.", measured, fit.method, rounded(limit),
                     rounded(rate), against);
}

std::string on_dead_units(const NetworkFit& fit) {
  const Shape& shape = fit.network.shape;
  const bool rectified = shape.activation == Activation::relu || shape.activation == Activation::gelu;
  for (std::size_t i = 0; i < fit.dead_units.size(); ++i) {
    if (3 * fit.dead_units[i] <= 2 * shape.widths[i + 1]) continue;
    return fmt::format(
        "Dead units: {} of the {} in hidden layer {} ended {} on every row tried, so they no longer learn.",
        fit.dead_units[i], shape.widths[i + 1], i + 1, rectified ? "switched off" : "saturated");
  }
  return {};
}

// Whether the training rows were learnt, if only by heart.
bool fits_training_rows(const NetworkFit& fit, const Evidence& evidence) {
  return fit.checkpoints.back().loss < evidence.constant_loss / 2;
}

std::string on_overfitting(const NetworkFit& fit, const Evidence& evidence) {
  if (!fit.validation_metrics) return {};
  const double training = fit.metrics.loss, validation = fit.validation_metrics->loss;
  const double harmful = harmful_gap * evidence.constant_loss;
  const std::string remedy = "More rows, fewer units or weight decay may do better.";
  if (validation > 2 * training && validation - training > harmful) {
    return fmt::format("The network overfits: its training loss is {} but its validation loss {}. {}",
                       rounded(training), rounded(validation), remedy);
  }
  const Checkpoint& last = fit.checkpoints.back();
  const bool by_heart = useless(validation, evidence) && fits_training_rows(fit, evidence);
  const bool parted = *last.validation_loss - validation > harmful && last.loss < 0.9 * training;
  if (!parted && !by_heart) return {};
  return fmt::format(
      "With longer training it overfits: the last weights had a training loss of {} but a validation loss of "
      "{}.{}",
      rounded(last.loss), rounded(*last.validation_loss), by_heart ? " " + remedy : "");
}

// The run was cut off while the last tenth of it still gained.
bool still_falling(const NetworkFit& fit) {
  if (fit.stopped_by == StoppedBy::validation || fit.stopped_by == StoppedBy::automatic) return false;
  const Checkpoint& before = fit.checkpoints[(fit.checkpoints.size() - 1) * 9 / 10];
  return judged_loss(fit.checkpoints.back()) < 0.99 * judged_loss(before);
}

std::string on_a_plateau(const NetworkFit& fit, const Evidence& evidence, const Options& options) {
  if (still_falling(fit)) return "The loss was still falling, so a longer run may do better.";
  const double loss = fit.validation_metrics.value_or(fit.metrics).loss;
  if (!useless(loss, evidence) || fit.steps == 0 || fits_training_rows(fit, evidence)) return {};
  const char* cause = evidence.penalised ? " The weight decay or L2 penalty may be too strong."
                      : options.rate     ? ""
                                         : " The inputs may say little about the target, or it may take more "
                                           "rows or another shape of network.";
  return fmt::format("The run is on a plateau: its {} is {}, and an answer that ignores the inputs has {}.{}",
                     fit.validation_metrics ? "validation loss" : "loss", rounded(loss),
                     rounded(evidence.constant_loss), cause);
}

}  // namespace

void give_verdict(NetworkFit& fit, const Evidence& evidence, const Options& options) {
  if (fit.outcome != Outcome::diverged && options.rate && blew_up(fit, evidence)) {
    fit.outcome = Outcome::diverged;
    fit.message = fmt::format("The loss shot up from {} to {}, and the network never recovered.",
                              rounded(fit.start_loss), rounded(evidence.highest_loss));
  }
  const bool diverged = fit.outcome == Outcome::diverged;
  if (fit.validation_metrics || diverged) {
    add(fit.message, fit.kept == 0 ? "The starting weights are kept."
                                   : fmt::format("The weights of epoch {} are kept.",
                                                 rounded(fit.checkpoints[fit.kept].epoch, 5)));
  }

  // A wrecked network has no curvature worth the name.
  const bool at_start = evidence.at_start && (diverged || evidence.curvature.stiffest.empty());
  const double rate = fit.checkpoints.back().rate;
  Analysis analysis{
      .loss = fit.loss, .curvature = at_start ? *evidence.at_start : evidence.curvature, .rate = rate};
  const auto limit = analysis.curvature.rate_limit = stable_rate(fit.method, options, analysis.curvature.max);
  const std::string dead_units = on_dead_units(fit);
  const bool poor =
      diverged || !dead_units.empty() || useless(judged_loss(fit.checkpoints[fit.kept]), evidence);
  const bool blame_rate =
      options.rate && fit.steps > 0 && (poor || (limit && rate < crawling_share * *limit));

  std::string findings = dead_units;
  if (!diverged) add(findings, on_overfitting(fit, evidence));
  if (!diverged) add(findings, on_a_plateau(fit, evidence, options));
  if (blame_rate) {
    add(findings, diverged || !dead_units.empty() ? "Lower the rate, or leave it out to have one picked."
                                                  : "Leave out the rate to have one picked.");
  }
  analysis.message = on_the_rate(fit, analysis.curvature, rate, at_start);
  if (blame_rate) add(fit.message, analysis.message);
  add(fit.message, findings);
  add(analysis.message, findings);
  fit.diagnosis = std::move(analysis);
}

}  // namespace thalweg
