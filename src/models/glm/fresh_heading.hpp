#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// A row that θ fits very well has no say in a Newton step, so the run's own heading can worsen it and hide a
/// separation. This heading starts afresh: it changes only the rows that θ misses by less than `miss`, and
/// gives them all an equal say. It is empty if there is none.
Vector fresh_heading(Problem& problem, ConstSpan theta, double miss);

}  // namespace thalweg::glm
