#include "network/verdict.hpp"

#include <fmt/core.h>

#include <string>

#include <thalweg/base/wording.hpp>

namespace thalweg {
namespace {

constexpr double blow_up = 20;              ///< Times the first loss.
constexpr double least_useful_gain = 0.02;  ///< Over a constant answer.

void add(std::string& text, const std::string& sentence) {
  if (!sentence.empty()) text += (text.empty() ? "" : " ") + sentence;
}

bool learnt_nothing(const NetworkFit& fit, const Evidence& evidence) {
  const double loss = fit.validation_metrics.value_or(fit.metrics).loss;
  return evidence.constant_loss > 0 && !(loss < (1 - least_useful_gain) * evidence.constant_loss);
}

std::string on_the_rate(const NetworkFit& fit, const Curvature& curvature, double rate) {
  if (!(curvature.max > 0 && curvature.max < infinity)) return {};
  const std::string measured = fmt::format("At the weights kept, the top curvature is {}, mostly in the {}",
                                           rounded(curvature.max), curvature.stiffest.front().name);
  if (!curvature.rate_limit) {
    return fmt::format(
        "{}, so plain gradient descent would need a rate below {}; Adam moves each weight by up to about its "
        "rate, {}.",
        measured, rounded(2 / curvature.max), rounded(rate));
  }
  const double limit = *curvature.rate_limit;
  const std::string against =
      rate >= limit ? fmt::format("{} times that", rounded(rate / limit, 2))
      : fit.outcome == Outcome::diverged
          ? "below that, but the curvature grows with the weights and varies from batch to batch"
          : fmt::format("{}% of that", rounded(100 * rate / limit, 2));
  return fmt::format("{}, so {} needs a rate below {}; {} is {}.", measured, fit.method, rounded(limit),
                     rounded(rate), against);
}

std::string on_dead_units(const NetworkFit& fit, const Options& options) {
  const Shape& shape = fit.network.shape;
  for (std::size_t i = 0; i < fit.dead_units.size(); ++i) {
    if (2 * fit.dead_units[i] <= shape.widths[i + 1]) continue;
    const bool rectified = shape.activation == Activation::relu || shape.activation == Activation::gelu;
    return fmt::format(
        "Dead units: {} of the {} in hidden layer {} ended {} on every row tried, so they no longer learn. "
        "{}",
        fit.dead_units[i], shape.widths[i + 1], i + 1, rectified ? "switched off" : "saturated",
        options.rate ? "A lower rate keeps more of them alive." : "A smaller network may do as well.");
  }
  return {};
}

std::string on_overfitting(const NetworkFit& fit, const Evidence& evidence) {
  const Checkpoint& best = fit.checkpoints[fit.kept];
  const Checkpoint& last = fit.checkpoints.back();
  if (!best.validation_loss) return {};
  const bool parted = *last.validation_loss > 1.1 * *best.validation_loss && last.loss < 0.9 * best.loss;
  const bool far_apart = *last.validation_loss > 2 * last.loss;
  // A gap between two tiny losses harms nobody.
  if (!(parted || far_apart) || *last.validation_loss - last.loss < 0.05 * evidence.constant_loss) return {};
  return fmt::format(
      "Overfitting: at the end the training loss was {} but the validation loss {}. More rows, fewer units "
      "or "
      "weight decay may lower the validation loss further.",
      rounded(last.loss), rounded(*last.validation_loss));
}

// The run was cut off while the last tenth of it still gained.
bool still_falling(const NetworkFit& fit) {
  if (fit.stopped_by == StoppedBy::validation || fit.stopped_by == StoppedBy::automatic) return false;
  const Checkpoint& last = fit.checkpoints.back();
  const Checkpoint& before = fit.checkpoints[(fit.checkpoints.size() - 1) * 9 / 10];
  return last.validation_loss.value_or(last.loss) < 0.99 * before.validation_loss.value_or(before.loss);
}

std::string on_a_plateau(const NetworkFit& fit, const Evidence& evidence, const Options& options) {
  if (still_falling(fit)) return "The loss was still falling, so a longer run would do better.";
  if (!learnt_nothing(fit, evidence) || fit.steps == 0) return {};
  return fmt::format(
      "Plateau: the {} {} is hardly better than the {} of an answer that ignores the inputs. {}",
      fit.validation_metrics ? "validation loss" : "loss",
      rounded(fit.validation_metrics.value_or(fit.metrics).loss), rounded(evidence.constant_loss),
      options.rate ? "Leave out the rate to have one picked."
                   : "The inputs may say little about the target, or it may take more rows or another shape "
                     "of network.");
}

}  // namespace

std::optional<double> stable_rate(std::string_view method, const Options& options, double curvature) {
  const double momentum = options.momentum.value_or(0.9);
  if (method == "adam" || !(curvature > 0 && curvature < infinity)) return {};
  if (method == "momentum") return 2 * (1 + momentum) / curvature;
  if (method == "nesterov") return 2 * (1 + momentum) / (1 + 2 * momentum) / curvature;
  return 2 / curvature;
}

void give_verdict(NetworkFit& fit, const Evidence& evidence, const Options& options) {
  const bool nothing = learnt_nothing(fit, evidence);
  // Rectifiers that a huge step has switched off leave a finite loss, which hides the blow-up.
  if (fit.outcome != Outcome::diverged && options.rate && nothing &&
      evidence.highest_loss > blow_up * fit.start_loss && fit.checkpoints.size() > 1 &&
      fit.checkpoints[1].loss > 2 * fit.start_loss) {
    fit.outcome = Outcome::diverged;
    fit.message = fmt::format("The loss shot up from {} to {}, and the network never recovered.",
                              rounded(fit.start_loss), rounded(evidence.highest_loss));
  }
  const bool diverged = fit.outcome == Outcome::diverged;
  if (fit.validation_metrics || diverged) {
    add(fit.message, fit.kept == 0 ? "The starting weights are kept."
                                   : fmt::format("The weights of epoch {} are kept.",
                                                 rounded(fit.checkpoints[fit.kept].epoch)));
  }

  Analysis analysis{.loss = fit.loss, .curvature = evidence.curvature, .rate = fit.checkpoints.back().rate};
  analysis.curvature.rate_limit = stable_rate(fit.method, options, evidence.curvature.max);
  const std::string rate = on_the_rate(fit, analysis.curvature, *analysis.rate);
  std::string findings;
  if (diverged && options.rate) add(findings, "Lower the rate, or leave it out to have one picked.");
  add(findings, on_dead_units(fit, options));
  if (!diverged) add(findings, on_overfitting(fit, evidence));
  if (!diverged) add(findings, on_a_plateau(fit, evidence, options));

  if (options.rate && (diverged || nothing)) add(fit.message, rate);
  add(fit.message, findings);
  add(analysis.message, rate);
  add(analysis.message, findings);
  fit.diagnosis = std::move(analysis);
}

}  // namespace thalweg
