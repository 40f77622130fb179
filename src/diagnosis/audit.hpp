#pragma once
#include <optional>
#include <string>
#include <vector>

#include "descent/sampler.hpp"

// Faults of a hand-written objective that would void any check. Each gives the fault in plain words.
namespace thalweg {

/// Calls the loss, or without one the gradient, again at the start.
std::optional<std::string> find_noise(Sampler& sampler);

/// Compares the gradient with differences of the loss: along one random direction, and then, if they
/// disagree, for each parameter.
std::optional<std::string> find_wrong_gradient(Sampler& sampler, const Sample& at,
                                               const std::vector<std::string>& names);

}  // namespace thalweg
