#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace thalweg::pde {

/// An equation's residual and terms over slices of time. A solution that grows from a small start could be
/// wrong early at little cost, as the late terms set the size. So a residual counts for more where the terms
/// have so far been far smaller than they become.
class Timeline {
 public:
  /// `time` runs from 0 to 1.
  void add(double time, double volume, double residual, double terms) {
    Slice& slice = slices_[index_of(time)];
    slice.volume += volume;
    slice.residual_squares += volume * residual * residual;
    slice.term_squares += volume * terms * terms;
  }

  /// Sets the emphasis, up to `most`, and returns the root mean square of the residual under it.
  double emphasize(double most) {
    double largest = 0, squares = 0;
    for (Slice& slice : slices_) {
      slice.terms_so_far = largest = std::fmax(largest, std::sqrt(slice.term_squares / slice.volume));
    }
    for (Slice& slice : slices_) {
      slice.emphasis = std::fmax(1, std::fmin(largest / slice.terms_so_far, most) / harmless_growth);
      squares += slice.emphasis * slice.emphasis * slice.residual_squares;
    }
    return std::sqrt(squares);
  }

  double emphasis(double time) const { return slices_[index_of(time)].emphasis; }

 private:
  static constexpr std::size_t slice_count = 32;
  static constexpr double harmless_growth = 4;

  struct Slice {
    double volume = 0;
    double residual_squares = 0;
    double term_squares = 0;
    double terms_so_far = 0;
    double emphasis = 1;
  };

  static std::size_t index_of(double time) {
    return std::min(static_cast<std::size_t>(time * slice_count), slice_count - 1);
  }

  std::array<Slice, slice_count> slices_{};
};

}  // namespace thalweg::pde
