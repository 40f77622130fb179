#pragma once
#include "minimize/evidence.hpp"

namespace thalweg {

/// If a run with a rate has diverged: the figures at the place where that began.
std::optional<Measured> find_divergence(const Evidence& evidence);

}  // namespace thalweg
