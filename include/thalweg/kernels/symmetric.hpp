#pragma once
#include <thalweg/base/matrix.hpp>

// Factorisations of symmetric matrices. Each reads the lower triangle only.
namespace thalweg {

struct Eigenpairs {
  Vector values;   ///< Rising.
  Matrix vectors;  ///< Row i is the unit vector of value i.
};

Eigenpairs eigenpairs(const Matrix& symmetric);

/// Overwrites the lower triangle with L, where L Lᵀ is the matrix, and may spoil the upper one. Returns
/// false if the matrix is not positive definite.
bool cholesky(Matrix& symmetric);

/// b <- (L Lᵀ)⁻¹ b, for L from `cholesky`.
void cholesky_solve(const Matrix& factor, Span b);
/// b <- L⁻¹ b
void lower_solve(const Matrix& factor, Span b);
/// b <- L⁻ᵀ b
void upper_solve(const Matrix& factor, Span b);

}  // namespace thalweg
