#pragma once
#include <optional>

#include "diagnosis/local_model.hpp"

namespace thalweg {

/// The quick check, for an ordinary minimum. It holds if the Hessian is positive definite, and foretells
/// the gradient across a box that is wider than the Newton step: Newton's map then contracts, so the box
/// holds one minimum. If so, moves the point onto it and returns the relative error that remains.
/// What is foretold along a random direction may be off by the share `allowed_miss`.
std::optional<double> pin_down(Sampler& sampler, LocalModel& model, double hessian_accuracy, Sample& point,
                               double allowed_miss);

/// The relative error within which a parameter counts as found.
double tolerance_of(const Sampler& sampler);

}  // namespace thalweg
