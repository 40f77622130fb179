#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/base/vector.hpp>
#include <thalweg/plot/contours.hpp>

namespace thalweg::plot {

/// The width of a panel's frame over its height.
inline constexpr double panel_aspect = 4.0 / 3;

enum class Scale { linear, log };

struct Axis {
  std::string label;
  Scale scale = Scale::linear;
  std::optional<Interval> range;  ///< By default, that of the data.
};

enum class Mark {
  line,
  dashed,
  points,  ///< Of those that fall on the same spot, one is drawn, so millions are fine.
  trail,   ///< A line with a dot at each step and a ball at the last.
  cross,
};

/// A value that is not finite, or not positive on a log axis, leaves a gap.
struct Series {
  std::string label;  ///< For the legend; none if empty.
  Vector x;           ///< 0, 1, 2, ... if empty.
  Vector y;
  Mark mark = Mark::line;
  std::optional<std::size_t> colour;  ///< A place in the palette; by default, that of the series.
};

/// Drawn with a colour bar. Values of both signs get a scale that is pale at zero.
struct HeatMap {
  Field field;
  std::string label;  ///< Of the colour bar.
};

/// One pair of axes. The series are drawn over the heat map and the contours.
struct Panel {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::optional<HeatMap> heat_map;
  std::vector<Contour> contours;  ///< Rising, as from `contours_of`; set the range of both axes.
};

struct Figure {
  std::string title;
  std::vector<Panel> panels;
  std::size_t columns = 0;  ///< Panels in a row; by default all of up to three, else two.
};

/// The figure as an SVG document, in colours that are safe for colour-blind readers. All text stays text.
///
///     write_file("fit.svg", to_svg({.panels = {{.x = {"t"}, .y = {"y"}, .series = {{"model", t, y}}}}}));
std::string to_svg(const Figure& figure);

}  // namespace thalweg::plot
