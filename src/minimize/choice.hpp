#pragma once
#include "descent/rate_stepper.hpp"
#include "diagnosis/local_model.hpp"

// The choices that the user has left open.
namespace thalweg {

struct Choice {
  std::string_view method;
  std::unique_ptr<SampleStepper> stepper;
  std::optional<LocalModel> hessian;  ///< At its start, if that was dear to measure and may serve the check.
  /// The steps after which it is worth measuring the Hessian after all.
  std::optional<std::size_t> patience;
};

/// The default for a loss: BFGS from the measured Hessian for a few parameters, and L-BFGS in estimated
/// units for many. Once a check has failed or the patience has run out, it spends more on the Hessian.
Choice automatic_stepper(Sampler& sampler, const Sample& from, bool in_trouble);

/// Fills in the rate, and for the heavy ball on a quadratic the momentum, from the curvature at the start.
/// Returns whether the rate needs guarding, as the curvature may change.
bool choose_rate(Sampler& sampler, Options& options);

}  // namespace thalweg
