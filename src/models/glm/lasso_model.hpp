#pragma once
#include <span>

#include <thalweg/base/matrix.hpp>

#include "models/glm/kink.hpp"

namespace thalweg::glm {

/// Moves x to the minimum of gᵀ(x − x₀) + ½ (x − x₀)ᵀ H (x − x₀) + the kinks' penalties, where x₀ is its
/// first value. H is given whole, and `gradient` ends as that of the smooth part at x.
///
/// Coordinate descent finds which entries are zero, and a Cholesky factor then solves for the others, so
/// correlated columns do not slow it down. It needs no factor where its sweeps soon gain less than `enough`.
void minimise_lasso_model(const Matrix& hessian, std::span<const Kink> kinks, Span gradient, Span x,
                          double enough);

}  // namespace thalweg::glm
