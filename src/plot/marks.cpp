#include "plot/marks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <unordered_set>

#include <thalweg/base/error.hpp>

namespace thalweg::plot {
namespace {

// Okabe and Ito's colours, which readers with any kind of colour blindness tell apart.
constexpr std::array palette{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#222222", "#888888"};

// Ramps of 0xRRGGBB whose lightness changes steadily, so they read in grey too.
constexpr std::array ground_ramp{0xb4c7d9, 0xdbe5ee, 0xfbfcfd};
constexpr std::array rising_ramp{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725};
constexpr std::array signed_ramp{0x134b87, 0x5fa3cc, 0xf7f7f7, 0xe58368, 0x9c1127};

std::string colour_on(std::span<const int> ramp, double share) {
  const double place = share * static_cast<double>(ramp.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), ramp.size() - 2);
  std::string colour = "#";
  for (const int shift : {16, 8, 0}) {
    const double channel = std::lerp((ramp[below] >> shift) & 255, (ramp[below + 1] >> shift) & 255,
                                     place - static_cast<double>(below));
    colour += fmt::format("{:02x}", std::lround(channel));
  }
  return colour;
}

bool is_finite(Point point) { return std::isfinite(point.x) && std::isfinite(point.y); }

// Viewers misdraw huge coordinates, so lines end at this distance, well outside any figure.
constexpr double far_away = 15'000;

double reach(Point pixel) { return std::max(std::abs(pixel.x), std::abs(pixel.y)); }

Point pulled_in(Point pixel, Point toward) {
  if (reach(pixel) <= far_away) return pixel;
  const Point offset{pixel.x - toward.x, pixel.y - toward.y};
  const double share = std::min(1.0, far_away / reach(offset));
  return {toward.x + share * offset.x, toward.y + share * offset.y};
}

std::uint64_t spot_of(Point pixel, double spot_size) {
  const auto cell = [&](double value) { return static_cast<std::uint16_t>(std::lround(value / spot_size)); };
  return std::uint64_t{cell(pixel.x)} << 16 | cell(pixel.y);
}

std::string command(char letter, Point pixel) {
  return fmt::format("{}{:.1f} {:.1f}", letter, pixel.x, pixel.y);
}

// Of the points in a row that share a column of pixels, the ends and the extremes draw the same line.
std::vector<Point> column_extremes(std::span<const Point> pixels) {
  std::vector<Point> kept;
  for (auto first = pixels.begin(); first != pixels.end();) {
    const auto end = std::find_if(first + 1, pixels.end(), [&](Point pixel) {
      return !is_finite(*first) || !is_finite(pixel) || std::abs(pixel.x - first->x) > 0.5;
    });
    if (end - first <= 4) {
      kept.insert(kept.end(), first, end);
    } else {
      const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::y);
      kept.insert(kept.end(), {*first, *std::min(low, high), *std::max(low, high), *(end - 1)});
    }
    first = end;
  }
  return kept;
}

// A run that bounces between two points repeats its segments; each is drawn once.
std::string line_path(std::span<const Point> all_pixels) {
  const std::vector<Point> pixels = column_extremes(all_pixels);
  std::unordered_set<std::uint64_t> drawn;
  std::string path;
  bool pen_down = false;
  for (std::size_t i = 1; i < pixels.size(); ++i) {
    const bool visible = is_finite(pixels[i - 1]) && is_finite(pixels[i]) &&
                         std::min(reach(pixels[i - 1]), reach(pixels[i])) <= far_away;
    const Point from = pulled_in(pixels[i - 1], pixels[i]);
    const Point to = pulled_in(pixels[i], pixels[i - 1]);
    if (!visible || !drawn.insert(spot_of(from, 0.5) << 32 | spot_of(to, 0.5)).second) {
      pen_down = false;
      continue;
    }
    path += (pen_down ? "" : command('M', from)) + command('L', to);
    pen_down = reach(pixels[i]) <= far_away;
  }
  return path;
}

// Round caps make a dot of each short stroke.
std::string dot_path(std::span<const Point> pixels, double spot_size) {
  std::unordered_set<std::uint64_t> drawn;
  std::string path;
  for (const Point pixel : pixels) {
    if (!is_finite(pixel) || reach(pixel) > far_away) continue;
    if (drawn.insert(spot_of(pixel, spot_size)).second) path += command('M', pixel) + "h.01";
  }
  return path;
}

std::string cross_path(std::span<const Point> pixels) {
  std::string path;
  for (const Point pixel : pixels) {
    if (is_finite(pixel) && reach(pixel) <= far_away) path += command('M', pixel) + "m-6-6l12 12m0-12l-12 12";
  }
  return path;
}

std::string stroke(const std::string& path, std::string_view colour, double width,
                   std::string_view more = {}) {
  if (path.empty()) return {};
  return fmt::format("<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{}\"{}/>\n", path, colour,
                     width, more);
}

std::string band(const Contour& contour, const Frame& frame, std::string_view fill,
                 std::string_view outline) {
  std::string path;
  for (const std::vector<Point>& ring : contour.rings) {
    for (const Point& point : ring) path += command(&point == ring.data() ? 'M' : 'L', frame(point));
    path += 'Z';
  }
  if (path.empty()) return {};
  return fmt::format("<path d=\"{}\" fill-rule=\"evenodd\" fill=\"{}\" stroke=\"{}\" stroke-width=\".7\"/>\n",
                     path, fill, outline);
}

}  // namespace

double Ruler::operator()(double value) const {
  if (scale == Scale::linear) return pixels.at((value - range.low) / range.width());
  return pixels.at((std::log(value) - std::log(range.low)) / (std::log(range.high) - std::log(range.low)));
}

Point point_of(const Series& series, std::size_t index) {
  if (series.x.empty()) return {static_cast<double>(index), series.y[index]};
  if (series.x.size() != series.y.size()) {
    throw Error(fmt::format("The series '{}' has {} values of x but {} of y.", series.label, series.x.size(),
                            series.y.size()));
  }
  return {series.x[index], series.y[index]};
}

std::string svg_series(const Series& series, std::size_t colour, const Frame& frame) {
  if (series.y.empty()) return {};
  std::vector<Point> pixels(series.y.size());
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = frame(point_of(series, i));
  const std::string_view ink = palette[colour % palette.size()];
  switch (pixels.size() == 1 && series.mark != Mark::cross ? Mark::points : series.mark) {
    case Mark::line:
      return stroke(line_path(pixels), ink, 2.2);
    case Mark::dashed:
      return stroke(line_path(pixels), ink, 2.2, R"( stroke-dasharray="6 6")");
    case Mark::points:
      if (pixels.size() > 2000) return stroke(dot_path(pixels, 2), ink, 2.5, R"( opacity=".6")");
      return stroke(dot_path(pixels, 0.5), ink, pixels.size() > 200 ? 4 : 6, R"( opacity=".8")");
    case Mark::trail: {
      const std::string ball = dot_path(std::span(pixels).last(1), 1);
      return stroke(line_path(pixels), ink, 1.8) + stroke(dot_path(pixels, 2), ink, 5) +
             stroke(ball, "#fff", 13) + stroke(ball, ink, 10);
    }
    case Mark::cross:
      return stroke(cross_path(pixels), "#fff", 5) + stroke(cross_path(pixels), ink, 2.2);
  }
  return {};
}

std::string svg_contours(std::span<const Contour> contours, const Frame& frame) {
  std::string svg;
  for (std::size_t k = contours.size(); k-- > 0;) {
    const double height = static_cast<double>(k + 1) / static_cast<double>(contours.size());
    svg += band(contours[k], frame, colour_on(ground_ramp, height), "#93a7ba");
  }
  return svg;
}

Interval colour_range(const Field& field) {
  Interval range{infinity, -infinity};
  for (const double value : field.values.values()) {
    if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
  }
  if (range.low > range.high) return {};
  const double largest = std::max(std::abs(range.low), std::abs(range.high));
  // A slight overshoot of zero is no reason to spend half of the colours on the other sign.
  if (std::min(-range.low, range.high) > 0.05 * largest) return {-largest, largest};
  if (range.width() > 0) return range;
  return {range.low, range.low + (largest > 0 ? largest : 1)};
}

std::string svg_heat_map(const Field& field, Interval colours, const Frame& frame) {
  constexpr int bands = 41;  // Odd, so that zero lies inside a band and noise about it draws nothing.
  const std::span<const int> ramp = colours.low == -colours.high ? signed_ramp : rising_ramp;
  std::string svg;
  for (int k = bands; k > 0; --k) {
    const double level = k == bands ? colours.high : colours.at(static_cast<double>(k) / bands);
    svg += band(contour_at(field, level), frame, colour_on(ramp, (k - 0.5) / bands), "none");
  }
  return svg;
}

}  // namespace thalweg::plot
