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

// From below, for a few entries of which the largest is 1. A bound is over all the eigenvalues of the same
// tridiagonal matrix if the leading minors of their difference are positive, which takes no division.
double norm_of_bidiagonal(ConstSpan entries) {
  double low = 1;
  for (double step = 0.5; step > 0.002; step /= 2) {
    double before = 1, minor = low + step, least = 1;
    for (const double entry : entries) {
      before = std::exchange(minor, (low + step) * minor - entry * entry * before);
      least = std::min(least, minor);
    }
    if (least <= 0) low += step;
  }
  return low;
}

}  // namespace

Spectrum spectrum_of_bidiagonal(ConstSpan entries) {
  if (entries.empty()) return {};
  return {singular_value(entries, entries.size() / 2), singular_value(entries, 0)};
}

double largest_gain(std::size_t size, Random& random, FunctionRef<void(Vector& v, bool back)> apply,
                    std::size_t most_calls) {
  Vector next(size), last, before, entries;
  entries.reserve(most_calls);
  for (double& value : next) value = random.uniform(-1, 1);
  double gain = norm(next), largest = 0;
  while (entries.size() < most_calls && gain > 1e-6 * largest) {
    scale(next, 1 / gain);
    before.swap(last);
    last = next;
    apply(next, entries.size() % 2 == 1);
    if (!entries.empty()) add_scaled(next, -gain, before);
    gain = entries.emplace_back(norm(next));
    if (!std::isfinite(gain)) return infinity;
    largest = std::max(largest, gain);
  }
  if (largest == 0) return 0;
  for (double& entry : entries) entry /= largest;
  return largest * norm_of_bidiagonal(entries);
}

}  // namespace thalweg::least_squares
