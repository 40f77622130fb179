#include <thalweg/plot/figure.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plot/level_labels.hpp"
#include "plot/marks.hpp"
#include "plot/svg_text.hpp"
#include "plot/ticks.hpp"

namespace thalweg::plot {
namespace {

constexpr double frame_width = 480;
constexpr double frame_height = frame_width / panel_aspect;
constexpr double margin = 20;
constexpr double line_height = 24;
constexpr double font_size = 14;

// A piece of the figure, drawn from its own top left corner.
struct Block {
  std::string svg;
  double width = 0;
  double height = 0;

  void place(const Block& part, Point at) {
    if (part.svg.empty()) return;
    svg += fmt::format("<g transform=\"translate({:.0f} {:.0f})\">\n{}</g>\n", at.x, at.y, part.svg);
    width = std::max(width, at.x + part.width);
    height = std::max(height, at.y + part.height);
  }
};

Interval range_of_series(const Panel& panel, Scale scale, double Point::* coordinate) {
  Interval range{infinity, -infinity};
  for (const Series& series : panel.series) {
    for (std::size_t i = 0; i < series.y.size(); ++i) {
      const double value = point_of(series, i).*coordinate;
      if (!std::isfinite(value) || (scale == Scale::log && value <= 0)) continue;
      range = {std::min(range.low, value), std::max(range.high, value)};
    }
  }
  return range;
}

// A range that can be drawn: rising, not empty, and `padding` of its width wider at each end.
Interval drawable(Interval range, Scale scale, double padding) {
  static constexpr double huge = 1e300;
  if (!(range.low <= range.high)) return scale == Scale::log ? Interval{1, 10} : Interval{};
  if (scale == Scale::log) {
    const auto exponent = [](double value) { return std::log10(std::clamp(value, 1 / huge, huge)); };
    const Interval decades{exponent(range.low), exponent(range.high)};
    const double room = decades.width() > 1e-12 ? padding * decades.width() : 0.5;
    return {std::pow(10.0, std::max(decades.low - room, -305.0)),
            std::pow(10.0, std::min(decades.high + room, 305.0))};
  }
  range = {std::clamp(range.low, -huge, huge), std::clamp(range.high, -huge, huge)};
  double room = padding * range.width();
  if (range.width() <= 1e-13 * std::abs(range.low)) room = range.low == 0 ? 1 : std::abs(range.low) / 10;
  return {range.low - room, range.high + room};
}

Interval range_of(const Panel& panel, const Axis& axis, double Point::* coordinate, Interval Field::* side) {
  if (axis.range) return drawable(*axis.range, axis.scale, 0);
  if (panel.heat_map) return drawable(panel.heat_map->field.*side, axis.scale, 0);
  return drawable(range_of_series(panel, axis.scale, coordinate), axis.scale, 0.04);
}

double widest(const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, text_width(tick.label, font_size));
  return width;
}

std::vector<Tick> ticks_across(const Panel& panel, const Ruler& ruler) {
  const double room = widest(ticks_of(ruler.range, ruler.scale, 8)) + 16;
  std::vector<Tick> ticks = ticks_of(ruler.range, ruler.scale, std::min(8.0, frame_width / room));
  const bool counts =
      !panel.heat_map && std::ranges::all_of(panel.series, [](const Series& s) { return s.x.empty(); });
  if (counts && panel.contours.empty()) {
    std::erase_if(ticks,
                  [](const Tick& tick) { return std::abs(tick.value - std::round(tick.value)) > 1e-6; });
  }
  return ticks;
}

std::string rule(Point from, Point to, std::string_view colour) {
  return fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\"/>\n", from.x, from.y, to.x, to.y,
                     colour);
}

// Clips to a box at the origin. The name follows from the size, so figures on one web page cannot clash.
std::string boxed(const std::string& svg, double width) {
  const std::string box = fmt::format(R"(<rect width="{}" height="{}")", width, frame_height);
  return fmt::format(
      "<clipPath id=\"thalweg-{0}\">{1}/></clipPath>\n<g clip-path=\"url(#thalweg-{0})\">\n{2}</g>\n"
      "{1} fill=\"none\" stroke=\"#8794a1\"/>\n",
      width, box, svg);
}

Block colour_bar(const HeatMap& heat_map) {
  constexpr double width = 14;
  const Interval colours = colour_range(heat_map.field);
  Field scale{{}, colours, Matrix(2, 2)};
  std::ranges::fill(scale.values.row(0), colours.low);
  std::ranges::fill(scale.values.row(1), colours.high);
  const Frame frame{{.pixels = {0, width}}, {.range = colours, .pixels = {frame_height, 0}}};
  std::string svg = boxed(svg_heat_map(scale, colours, frame), width);
  const std::vector<Tick> ticks = ticks_of(colours, Scale::linear, 7);
  for (const Tick& tick : ticks)
    svg += svg_text({width + 6, frame.y(tick.value) + 5}, tick.label, {.anchor = "start"});
  const double right = width + widest(ticks) + 28;
  svg += svg_text({right, frame_height / 2}, heat_map.label,
                  {.size = 16, .room = frame_height, .upright = true});
  return {svg, right + 6, frame_height};
}

std::size_t colour_of(const Panel& panel, const Series& series) {
  return series.colour.value_or(static_cast<std::size_t>(&series - panel.series.data()));
}

Block legend(const Panel& panel, double room) {
  constexpr double key_width = 34;
  const Frame key_frame{{.pixels = {2, 24}}, {.pixels = {12, 0}}};
  Block block;
  Point at;
  for (const Series& series : panel.series) {
    if (series.label.empty()) continue;
    const double width = std::min(room, key_width + text_width(series.label, font_size));
    if (at.x + width > room) at = {0, at.y + line_height};
    const bool single = series.mark == Mark::points || series.mark == Mark::cross;
    const Series key{.x = single ? Vector{0.5} : Vector{0, 1},
                     .y = Vector(single ? 1 : 2),
                     .mark = series.mark == Mark::trail ? Mark::line : series.mark};
    const std::string label =
        svg_text({key_width - 2, 17}, series.label, {.anchor = "start", .room = room - key_width});
    block.place({svg_series(key, colour_of(panel, series), key_frame) + label, width, line_height}, at);
    at.x += width + 12;
  }
  return block;
}

Block panel_block(const Panel& panel, bool with_legend) {
  const Frame frame{{range_of(panel, panel.x, &Point::x, &Field::x), panel.x.scale, {0, frame_width}},
                    {range_of(panel, panel.y, &Point::y, &Field::y), panel.y.scale, {frame_height, 0}}};
  const std::vector<Tick> upright_ticks = ticks_of(frame.y.range, frame.y.scale, 8);
  std::string inside;
  std::string outside;
  for (const Tick& tick : ticks_across(panel, frame.x)) {
    const double x = frame.x(tick.value);
    inside += rule({x, 0}, {x, frame_height}, "#e8ecf0");
    outside += rule({x, frame_height}, {x, frame_height + 4}, "#8794a1") +
               svg_text({x, frame_height + 20}, tick.label);
  }
  for (const Tick& tick : upright_ticks) {
    const double y = frame.y(tick.value);
    inside += rule({0, y}, {frame_width, y}, "#e8ecf0");
    outside += rule({-4, y}, {0, y}, "#8794a1") + svg_text({-8, y + 5}, tick.label, {.anchor = "end"});
  }
  if (panel.heat_map)
    inside += svg_heat_map(panel.heat_map->field, colour_range(panel.heat_map->field), frame);
  inside += svg_contours(panel.contours, frame) + svg_level_labels(panel, frame);
  for (const Series& series : panel.series) inside += svg_series(series, colour_of(panel, series), frame);

  const double left = std::max(widest(upright_ticks), 30.0) + 34;
  outside += svg_text({frame_width / 2, -12}, panel.title, {.size = 16, .room = frame_width, .bold = true});
  outside += svg_text({frame_width / 2, frame_height + 44}, panel.x.label, {.size = 16, .room = frame_width});
  outside += svg_text({16 - left, frame_height / 2}, panel.y.label,
                      {.size = 16, .room = frame_height, .upright = true});
  Block block;
  block.place({boxed(inside, frame_width) + outside, frame_width + 12, frame_height + 56}, {left, 30});
  if (panel.heat_map) block.place(colour_bar(*panel.heat_map), {left + frame_width + 16, 30});
  if (with_legend) block.place(legend(panel, frame_width), {left, block.height});
  return block;
}

bool same_legend(const Panel& one, const Panel& other) {
  const auto entries = [](const Panel& panel) {
    std::vector<std::pair<std::string, std::size_t>> labels;
    for (const Series& series : panel.series) {
      if (!series.label.empty()) labels.emplace_back(series.label, colour_of(panel, series));
    }
    return labels;
  };
  return entries(one) == entries(other);
}

}  // namespace

std::string to_svg(const Figure& figure) {
  const std::vector<Panel>& panels = figure.panels;
  const std::size_t columns = figure.columns > 0 ? figure.columns : panels.size() <= 3 ? 3 : 2;
  const bool shared_legend = panels.size() > 1 && std::ranges::all_of(panels, [&](const Panel& panel) {
                               return same_legend(panel, panels.front());
                             });
  std::vector<Block> blocks;
  Vector widths(columns);
  for (std::size_t i = 0; i < panels.size(); ++i) {
    blocks.push_back(panel_block(panels[i], !shared_legend));
    widths[i % columns] = std::max(widths[i % columns], blocks.back().width);
  }

  Block page{.height = figure.title.empty() ? 0.0 : 44.0};
  Point at;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (i % columns == 0) at = {margin, page.height};
    page.place(blocks[i], at);
    at.x += widths[i % columns] + margin;
  }
  const double width = std::ceil(page.width + margin);
  if (shared_legend) {
    const Block keys = legend(panels.front(), width - 2 * margin);
    page.place(keys, {(width - keys.width) / 2, page.height});
  }
  page.svg += svg_text({width / 2, 36}, figure.title, {.size = 20, .room = width - 2 * margin, .bold = true});
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
      "font-family=\"Helvetica, Arial, sans-serif\" fill=\"#1c2733\" stroke-linecap=\"round\" "
      "stroke-linejoin=\"round\">\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{2}</svg>\n",
      width, std::ceil(page.height + margin / 2), page.svg);
}

}  // namespace thalweg::plot
