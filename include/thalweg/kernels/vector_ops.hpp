#pragma once
#include <thalweg/base/matrix.hpp>
#include <thalweg/base/vector.hpp>

// Passes over vectors of equal length, on the calling thread.
namespace thalweg {

namespace detail {
/// Below this length a plain loop is done before a kernel has been chosen.
inline constexpr std::size_t short_vector = 8;
double long_dot(ConstSpan a, ConstSpan b);
void long_step_from(Span out, ConstSpan x, double factor, ConstSpan direction);
}  // namespace detail

inline double dot(ConstSpan a, ConstSpan b) {
  if (a.size() >= detail::short_vector) return detail::long_dot(a, b);
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

/// Euclidean; right even where the sum of squares would overflow or underflow.
double norm(ConstSpan x);
/// The largest magnitude, or NaN if there is one.
double max_abs(ConstSpan x);
bool all_finite(ConstSpan x);

/// out <- x + factor * direction; `out` may be either of them.
inline void step_from(Span out, ConstSpan x, double factor, ConstSpan direction) {
  if (out.size() >= detail::short_vector) return detail::long_step_from(out, x, factor, direction);
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = x[i] + factor * direction[i];
}

/// y <- y + factor * x
inline void add_scaled(Span y, double factor, ConstSpan x) { step_from(y, y, factor, x); }

/// x <- factor * x
void scale(Span x, double factor);
/// out <- x
void copy(Span out, ConstSpan x);

/// out <- matrix * x
void multiply(Span out, const Matrix& matrix, ConstSpan x);

}  // namespace thalweg
