#pragma once
#include <algorithm>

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

}  // namespace thalweg::least_squares
