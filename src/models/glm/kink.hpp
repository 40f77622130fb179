#pragma once
#include <algorithm>

namespace thalweg::glm {

/// A coefficient's penalty on each side of zero: `above` · x, and `below` · |x|. Under an L1 penalty the two
/// are equal. For a coefficient that may not be negative, `below` is infinite.
struct Kink {
  double above = 0;
  double below = 0;

  bool exists() const { return below > 0; }
  double slope(double x) const {
    const double left = -below, right = above;
    return x < 0 ? left : right;
  }
  double penalty(double x) const { return slope(x) * x; }
  /// How much steeper a smooth loss could be at zero and still leave the coefficient there.
  double slack(double smooth_slope) const { return std::min(above + smooth_slope, below - smooth_slope); }
  /// Of the penalty plus a smooth loss.
  double shortest_subgradient(double smooth_slope, double x) const {
    // Written without branches, as the signs are as good as random.
    const double left = -below, right = above, low = x > 0 ? right : left, high = x < 0 ? left : right;
    return smooth_slope + std::min(std::max(-smooth_slope, low), high);
  }
};

}  // namespace thalweg::glm
