#include "plot/level_labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "plot/svg_text.hpp"
#include "plot/ticks.hpp"

namespace thalweg::plot {
namespace {

constexpr double font_size = 11;
constexpr double cell_size = 6;  // In pixels, as are all lengths here.

// Calls `visit` about once a cell along a line, and less often along one that is longer than any frame.
void walk(Point from, Point to, const auto& visit) {
  const double steps = std::min(std::ceil(std::hypot(to.x - from.x, to.y - from.y) / cell_size), 200.0);
  for (int k = 0; k < steps; ++k)
    visit(Point{std::lerp(from.x, to.x, k / steps), std::lerp(from.y, to.y, k / steps)});
  visit(to);
}

void for_each_side(const Contour& contour, const Frame& frame, const auto& visit) {
  for (const std::vector<Point>& ring : contour.rings) {
    for (std::size_t i = 0; i < ring.size(); ++i) visit(frame(ring[i]), frame(ring[(i + 1) % ring.size()]));
  }
}

/// Which cells of the frame are taken. All outside it are.
class Room {
 public:
  explicit Room(const Frame& frame)
      : taken_(static_cast<std::size_t>(std::abs(frame.y.pixels.width()) / cell_size),
               static_cast<std::size_t>(std::abs(frame.x.pixels.width()) / cell_size)) {}

  void take(Point from, Point to) {
    walk(from, to, [&](Point point) {
      if (double* cell = cell_at(point)) *cell = 1;
    });
  }

  /// Whether a line has `margin` free cells on every side.
  bool is_free(Point from, Point to, int margin) {
    bool free = true;
    walk(from, to, [&](Point point) {
      for (int j = -margin; free && j <= margin; ++j) {
        for (int i = -margin; free && i <= margin; ++i) {
          const double* cell = cell_at({point.x + i * cell_size, point.y + j * cell_size});
          free = cell != nullptr && *cell == 0;
        }
      }
    });
    return free;
  }

 private:
  double* cell_at(Point point) {
    const double row = point.y / cell_size, column = point.x / cell_size;
    const bool inside = row >= 0 && row < static_cast<double>(taken_.rows()) && column >= 0 &&
                        column < static_cast<double>(taken_.columns());
    return inside ? &taken_(static_cast<std::size_t>(row), static_cast<std::size_t>(column)) : nullptr;
  }

  Matrix taken_;
};

struct Label {
  Point centre;
  double slant = 0;  ///< In radians.
  double width = 0;

  Point end(double side) const {
    return {centre.x + side * width / 2 * std::cos(slant), centre.y + side * width / 2 * std::sin(slant)};
  }
};

// Level text reads best, and levels are easiest to follow if each is near the one before.
std::optional<Label> best_place(const Contour& contour, const Frame& frame, double width, Room& room,
                                std::optional<Point> previous) {
  std::optional<Label> best;
  double least_cost = infinity, length = 0;
  for_each_side(contour, frame, [&](Point from, Point to) {
    length += std::hypot(to.x - from.x, to.y - from.y);
    const double slant = std::atan((to.y - from.y) / (to.x - from.x));
    walk(from, to, [&](Point centre) {
      const Label label{centre, slant, width};
      const double cost =
          40 * std::abs(slant) + (previous ? std::hypot(centre.x - previous->x, centre.y - previous->y) : 0);
      if (!(cost < least_cost) || !room.is_free(label.end(-1), label.end(1), 2)) return;
      least_cost = cost;
      best = label;
    });
  });
  return length > 4 * width ? best : std::nullopt;
}

std::string svg_label(const Label& label, const std::string& text) {
  return fmt::format(
      "<g class=\"level\" transform=\"translate({:.1f} {:.1f}) rotate({:.0f})\" fill=\"#40566c\">"
      "<path d=\"M{:.1f} 0h{:.1f}\" stroke=\"#fff\" stroke-width=\"11\" opacity=\".7\"/>{}</g>\n",
      label.centre.x, label.centre.y, label.slant * 180 / std::numbers::pi, 3 - label.width / 2,
      label.width - 6, svg_text({0, 0.35 * font_size}, text, {.size = font_size}));
}

}  // namespace

std::string svg_level_labels(const Panel& panel, const Frame& frame) {
  if (panel.contours.empty()) return {};
  Room room(frame);
  for (const Series& series : panel.series) {
    for (std::size_t i = 0; i < series.y.size(); ++i)
      room.take(frame(point_of(series, i > 0 ? i - 1 : 0)), frame(point_of(series, i)));
  }
  // The last contour outlines the holes of the field, along which the others run without being level.
  for_each_side(panel.contours.back(), frame, [&](Point from, Point to) { room.take(from, to); });
  std::string svg;
  std::optional<Point> previous;
  for (const Contour& contour : std::span(panel.contours).first(panel.contours.size() - 1)) {
    const std::string text = figure_label(contour.level, 14);
    const auto label = best_place(contour, frame, text_width(text, font_size), room, previous);
    if (!label) continue;
    room.take(label->end(-1), label->end(1));
    previous = label->centre;
    svg += svg_label(*label, text);
  }
  return svg;
}

}  // namespace thalweg::plot
