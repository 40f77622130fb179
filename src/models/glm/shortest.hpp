#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// A linear model with no L1 penalty, as least squares on centred columns. Where columns depend on each
/// other, many fits are as good and yet predict differently; this finds the shortest.
GlmFit fit_shortest(Problem& problem);

}  // namespace thalweg::glm
