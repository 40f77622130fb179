#pragma once
#include "descent/rate_stepper.hpp"
#include "diagnosis/check.hpp"

// The choices that the user has left open.
namespace thalweg {

struct Choice {
  std::string_view method;
  std::unique_ptr<SampleStepper> stepper;
  Learnt learnt;
  std::size_t patience = SIZE_MAX;  ///< The steps after which it is worth thinking again.
};

/// The default for a loss: BFGS from the measured Hessian for a few parameters, and L-BFGS in estimated
/// units for many. Once a check has failed, it spends more on the Hessian.
Choice automatic_stepper(Sampler& sampler, const Sample& from, bool in_trouble);

/// When the patience has run out: measures the Hessian after all or, where that is too large, the units
/// again. Returns whether the stepper is a new one.
bool think_again(Sampler& sampler, Choice& choice, std::size_t steps);

/// Fills in the rate, and for the heavy ball on a quadratic the momentum, from the curvature at the start.
/// Returns whether the rate needs guarding, as the curvature may change.
bool choose_rate(Sampler& sampler, Options& options);

}  // namespace thalweg
