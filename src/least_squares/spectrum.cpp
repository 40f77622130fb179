#include "least_squares/spectrum.hpp"

#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::least_squares {
namespace {

// The tridiagonal matrix with a zero diagonal and these entries beside it has the eigenvalues ±σ. Its Sturm
// count keeps the relative accuracy of the smallest (Demmel and Kahan, 1990).
std::size_t singular_values_below(ConstSpan entries, double bound) {
  std::size_t negative = 1;
  double pivot = -bound;
  for (const double entry : entries) {
    pivot = -bound - entry * entry / pivot;
    if (std::signbit(pivot)) ++negative;
  }
  return negative - (entries.size() + 1) / 2;
}

double singular_value(ConstSpan entries, std::size_t index) {
  double high = 2.01 * max_abs(entries), low = 1e-30 * high;
  while (high > 1.01 * low) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (singular_values_below(entries, middle) > index ? high : low) = middle;
  }
  return (low + high) / 2;
}

}  // namespace

Spectrum spectrum_of_bidiagonal(ConstSpan entries) {
  if (entries.empty()) return {};
  return {singular_value(entries, entries.size() / 2), singular_value(entries, 0)};
}

double largest_gain(std::size_t size, Random& random, FunctionRef<void(Vector& v, bool back)> apply,
                    std::size_t most_calls) {
  Vector v(size);
  for (double& value : v) value = random.uniform(-1, 1);
  double gain = norm(v);
  for (std::size_t call = 0; call < most_calls && gain > 0 && gain < infinity; ++call) {
    scale(v, 1 / gain);
    apply(v, call % 2 == 1);
    const double before = std::exchange(gain, norm(v));
    if (call > 2 && gain < 1.004 * before) break;
  }
  return gain;
}

}  // namespace thalweg::least_squares
