#pragma once
#include <span>
#include <string>

#include <thalweg/plot/figure.hpp>

// The SVG for what lies inside a pair of axes.
namespace thalweg::plot {

/// The way from one axis's values to pixels.
struct Ruler {
  Interval range;
  Scale scale = Scale::linear;
  Interval pixels;  ///< Where `range.low` and `range.high` fall.

  /// Not finite for a value that the scale cannot show.
  double operator()(double value) const;
};

struct Frame {
  Ruler x;
  Ruler y;

  Point operator()(Point point) const { return {x(point.x), y(point.y)}; }
};

/// The points of a series, in its own units.
Point point_of(const Series& series, std::size_t index);

std::string svg_series(const Series& series, std::size_t colour, const Frame& frame);
std::string svg_contours(std::span<const Contour> contours, const Frame& frame);

/// The values that the two ends of a heat map's colours stand for.
Interval colour_range(const Field& field);
/// As vector bands, which stay sharp on a slide.
std::string svg_heat_map(const Field& field, Interval colours, const Frame& frame);

}  // namespace thalweg::plot
