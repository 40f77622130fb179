#pragma once
#include <cstddef>
#include <cstdint>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/matrix.hpp>

// Triangular matrices whose rows or columns are contiguous. The other half is never read.
namespace thalweg {

enum class Half { lower, upper };

/// b <- T⁻¹ b, on as much of the triangle as b is long.
void solve_triangle(Half half, MatrixView<const double> triangle, Span b);
/// The same for each row of `sides`, which must be contiguous, on as many threads as pay.
void solve_triangle(Half half, MatrixView<const double> triangle, MatrixView<double> sides);

/// v <- L v or v <- Lᵀv, for contiguous rows that reach no more than `width` entries up to the diagonal.
void multiply_lower(MatrixView<const double> lower, Span v, bool transposed, std::size_t width = SIZE_MAX);

/// As `cholesky`, for contiguous rows. `accept` sees each pivot before its root is taken, and may change it,
/// or end the work by returning false.
bool cholesky(MatrixView<double> symmetric, FunctionRef<bool(double& pivot)> accept);

}  // namespace thalweg
