#pragma once
#include "models/glm/hessian.hpp"

// Directions along which no row's prediction changes. They matter only where there is no penalty.
namespace thalweg::glm {

/// Holds each free coefficient whose column is, to rounding, a sum of earlier ones in the rows that are
/// not separated. Calls `found` with it, and with the flat direction that moves it by 1 and no other held
/// one. The free coefficients must fit in memory.
void hold_flat_coefficients(Problem& problem,
                            FunctionRef<void(std::size_t index, ConstSpan direction)> found);

/// Holds the redundant columns at zero and lists them in the problem. θ moves to the point that has those
/// zeros and the same predictions.
void hold_redundant_columns(Problem& problem, Span theta);

/// The same for constant columns alone, where there are too many coefficients to find the others.
void hold_constant_columns(Problem& problem, Span theta);

}  // namespace thalweg::glm
