#pragma once
#include <thalweg/base/matrix.hpp>
#include <thalweg/base/vector.hpp>

// Passes over vectors of equal length, on the calling thread.
namespace thalweg {

double dot(ConstSpan a, ConstSpan b);
/// Euclidean; right even where the sum of squares would overflow or underflow.
double norm(ConstSpan x);
/// The largest magnitude, or NaN if there is one.
double max_abs(ConstSpan x);
bool all_finite(ConstSpan x);

/// y <- y + factor * x
void add_scaled(Span y, double factor, ConstSpan x);
/// out <- x + factor * direction; `out` may be either of them.
void step_from(Span out, ConstSpan x, double factor, ConstSpan direction);
/// x <- factor * x
void scale(Span x, double factor);
/// out <- x
void copy(Span out, ConstSpan x);

/// out <- matrix * x
void multiply(Span out, const Matrix& matrix, ConstSpan x);

}  // namespace thalweg
