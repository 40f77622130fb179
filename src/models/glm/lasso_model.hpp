#pragma once
#include <thalweg/base/matrix.hpp>

namespace thalweg::glm {

/// Moves x to the minimum of gᵀ(x − x₀) + ½ (x − x₀)ᵀ H (x − x₀) + Σ penalties[j] |xⱼ|, where x₀ is its first
/// value. H is given whole, and `gradient` ends as that of the smooth part at x.
///
/// Coordinate descent finds which entries are zero, and a Cholesky factor then solves for the others, so
/// correlated columns do not slow it down.
void minimise_lasso_model(const Matrix& hessian, ConstSpan penalties, Span gradient, Span x);

}  // namespace thalweg::glm
