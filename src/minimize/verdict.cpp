#include "minimize/verdict.hpp"

#include <thalweg/diagnosis/rate_model.hpp>

#include "diagnosis/analysis_words.hpp"
#include "diagnosis/check.hpp"
#include "diagnosis/finding_words.hpp"
#include "minimize/divergence.hpp"
#include "minimize/reasons.hpp"

namespace thalweg {
namespace {

bool is_unbounded(const Evidence& evidence) {
  const std::optional<Finding>& finding = evidence.finding;
  if (evidence.run.outcome != Outcome::stalled || evidence.fault || !finding) return false;
  if (finding->kind == Finding::Kind::minimum) return false;
  return finding->kind == Finding::Kind::endless || has_run_away(evidence.sampler, evidence.point);
}

Analysis diagnosis_from(const Evidence& evidence, Analysis analysis) {
  analysis.exact = evidence.sampler.objective().quadratic;
  if (!evidence.sampler.has_loss()) analysis.loss = not_a_number;
  analysis.message = evidence.hurried ? "The curvature was not measured."
                                      : describe(analysis, RateModel(evidence.options).method(), 0);
  return analysis;
}

}  // namespace

void pass_verdict(const Evidence& evidence, Result& result) {
  const Sample& point = evidence.point;
  std::optional<Measured> measured = find_divergence(evidence);
  if (measured) {
    result.outcome = Outcome::diverged;
    result.message = "Diverged: " + why_it_diverged(evidence, *measured) + evidence.fault.value_or("");
  } else if (!evidence.fault && evidence.at_minimum()) {
    result.outcome = Outcome::converged;
    result.message = converged_words(evidence.sampler, point, *evidence.finding, evidence.options.names);
    return;
  } else if (evidence.hurried) {
    measured = {.analysis = {.loss = point.loss, .gradient = point.gradient}};
    result.message += " The point was not checked, to save the time. " + evidence.fault.value_or("");
  } else if (is_unbounded(evidence)) {
    measured = evidence.measure(point);
    Finding endless = *evidence.finding;
    endless.kind = Finding::Kind::endless;
    result.outcome = Outcome::unbounded;
    result.message = "Unbounded. " + obstacle_words(endless, evidence.options.names);
  } else {
    measured = evidence.measure(point);
    result.on_kink = evidence.finding && evidence.finding->kind == Finding::Kind::kink;
    result.message.append(" ").append(why_it_fell_short(evidence, *measured));
  }
  result.message = finished(result.message);
  result.diagnosis = diagnosis_from(evidence, std::move(measured->analysis));
}

}  // namespace thalweg
