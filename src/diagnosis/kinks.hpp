#pragma once
#include "descent/sampler.hpp"

namespace thalweg {

/// The parameters whose slope changes as much across a narrow gap as a smooth one does across a wide gap.
std::vector<std::size_t> kinked_parameters(Sampler& sampler, const Sample& point, ConstSpan sizes,
                                           double noise);

}  // namespace thalweg
