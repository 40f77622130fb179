#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// The minimum of a problem with an L2 penalty and many more columns than rows, found from a weight for each
/// row. It is only a start: the run checks it, and goes on if rounding has spoilt it. Empty where it would
/// not pay.
Vector wide_start(const Problem& problem);

}  // namespace thalweg::glm
