#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// Throws an Error unless there is one value for each coefficient of the model.
void require_coefficients(ConstSpan coefficients, const GlmForm& form, std::size_t columns);

GlmMetrics metrics_of(const Problem& problem, Tally means);
GlmMetrics metrics_at(Problem& problem, ConstSpan coefficients);

/// Borrows the problem.
Objective objective_of(Problem& problem);

}  // namespace thalweg::glm
