#pragma once
#include <cstddef>
#include <vector>

#include <thalweg/base/matrix.hpp>

namespace thalweg::plot {

struct Point {
  double x = 0;
  double y = 0;
};

struct Interval {
  double low = 0;
  double high = 1;

  double width() const { return high - low; }
  bool holds(double value) const { return value >= low && value <= high; }
  /// The value that lies `share` of the way from `low` to `high`.
  double at(double share) const { return low + share * width(); }
};

/// Values on an even grid that includes both ends of each interval. Row j holds the j-th y, rising, and
/// column i the i-th x. A value that is not finite is a hole.
struct Field {
  Interval x;
  Interval y;
  Matrix values;  ///< At least 2 by 2.
};

/// The outline of the region where a field is at most `level`. Every ring is closed: where the region
/// meets the edge of the field, the ring runs one cell outside it. Fill by the even-odd rule.
struct Contour {
  double level = 0;
  std::vector<std::vector<Point>> rings;
};

/// Marching squares, without the points that lie nearly in line with their neighbours.
Contour contour_at(const Field& field, double level);

/// About `count` contours, rising, at round levels that spread the rings over the field whatever its
/// scale. The last one encloses every finite value. Empty if there is none.
std::vector<Contour> contours_of(const Field& field, std::size_t count = 14);

}  // namespace thalweg::plot
