#pragma once
#include <algorithm>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg::least_squares {

/// The extreme singular values seen so far.
struct Spectrum {
  double largest = 0;
  double smallest = infinity;

  void include(const Spectrum& other) {
    largest = std::max(largest, other.largest);
    smallest = std::min(smallest, other.smallest);
  }
  double condition() const { return std::max(1.0, largest / smallest); }
};

/// Of the upper bidiagonal matrix whose entries, row by row, are `entries`; to about 1%.
Spectrum spectrum_of_bidiagonal(ConstSpan entries);

/// The norm of a map from vectors of this size, from below, by bidiagonalisation (Golub and Kahan, 1965).
/// `apply` replaces v by its image under the map or, for `back`, its transpose. Three calls
/// single out a direction that is far ahead.
double largest_gain(std::size_t size, Random& random, FunctionRef<void(Vector& v, bool back)> apply,
                    std::size_t most_calls = 6);

}  // namespace thalweg::least_squares
