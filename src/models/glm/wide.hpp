#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// A linear model with no L1 penalty, as least squares on centred columns. With no more rows than columns
/// there are many exact fits, which predict differently; this finds the shortest.
GlmFit fit_wide(Problem& problem);

}  // namespace thalweg::glm
