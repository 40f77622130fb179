#pragma once
#include <string>

#include "descent/sampler.hpp"
#include "diagnosis/finding.hpp"

namespace thalweg {

/// The whole message of a converged run.
std::string converged_words(const Sampler& sampler, const Sample& point, const Finding& finding,
                            const std::vector<std::string>& names);

/// Why a point is no minimum and what to do, as sentences that end in a space. Empty where the point is
/// just not there yet.
std::string obstacle_words(const Finding& finding, const std::vector<std::string>& names);

/// The whole message of a start that is not finite.
std::string invalid_start_words(const Sample& start, const std::vector<std::string>& names);

}  // namespace thalweg
