#pragma once
#include <thalweg/minimize/minimize.hpp>

#include "descent/rate_stepper.hpp"
#include "diagnosis/finding.hpp"

namespace thalweg {

/// What is known of a run when its loop has ended.
struct Evidence {
  Sampler& sampler;
  const Options& options;
  const Sample& point;
  const RateStepper* rate_stepper = nullptr;  ///< For the rules that take a rate.
  bool overflowed = false;
  bool hurried = false;              ///< The user wants it to end, and measuring would keep them waiting.
  std::optional<Finding> finding;    ///< The check of `point`, if it was made.
  std::optional<std::string> fault;  ///< Of the objective itself.
};

/// Sets the outcome, the message and the diagnosis of a result that comes from `Descent::finish`.
/// The order is `diverged`, then `converged`, and else what the loop said, with the reason.
void pass_verdict(const Evidence& evidence, Result& result);

}  // namespace thalweg
