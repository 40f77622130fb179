#include <thalweg/plot/runs.hpp>

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/plot/survey.hpp>

namespace thalweg::plot {
namespace {

constexpr std::size_t black = 6;
constexpr std::size_t grey = 7;
constexpr double seconds_for_ground = 2;

std::string label_of(const LabelledRun& run) { return run.label.empty() ? run.run->method : run.label; }

// A run that flies off counts up to a few decades above its start, or one fall's height on a linear scale.
Axis loss_axis(std::span<const LabelledRun> runs) {
  Interval all{infinity, -infinity};
  double least_positive = infinity;
  double start = -infinity;
  for (const auto& [label, run] : runs) {
    for (const Vector* losses : {&run->losses, &run->validation_losses}) {
      if (!losses->empty()) start = std::max(start, losses->front());
      for (const double loss : *losses) {
        if (!std::isfinite(loss)) continue;
        all = {std::min(all.low, loss), std::max(all.high, loss)};
        if (loss > 0) least_positive = std::min(least_positive, loss);
      }
    }
  }
  if (all.low < 0 || !(start > 0)) {
    if (start > all.low) all.high = std::min(all.high, 2 * start - all.low);
    return {"loss", Scale::linear, Interval{all.at(-0.04), all.at(1.04)}};
  }
  const Interval decades{std::log10(least_positive), std::log10(std::min(all.high, 1e4 * start))};
  return {"loss", Scale::log, Interval{std::pow(10.0, decades.at(-0.04)), std::pow(10.0, decades.at(1.04))}};
}

// The run that ended lowest, of those that did not fly off if there are any.
const Run& best_of(std::span<const Run* const> runs) {
  return **std::ranges::min_element(runs, {}, [](const Run* run) {
    return std::pair(flew_off(*run), std::isnan(run->loss) ? infinity : run->loss);
  });
}

std::pair<std::size_t, std::size_t> furthest_moved(const Run& run) {
  Vector moves;
  for (std::size_t i = 0; i < run.path[0].size(); ++i)
    moves.push_back(std::abs(run.path.back()[i] - run.path[0][i]));
  const auto take_largest = [&] {
    const auto largest = std::ranges::max_element(moves);
    *largest = -1;
    return static_cast<std::size_t>(largest - moves.begin());
  };
  return std::minmax({take_largest(), take_largest()});
}

// A minimum that the run did not reach is sought only where it would lie on the map.
std::optional<Vector> bottom_of(const Objective& objective, const Run& run, const Options& options) {
  if (run.outcome == Outcome::converged) return run.parameters;
  if (run.path[0].size() > 2 || !options.bounds.empty()) return {};
  return bottom_from(objective, flew_off(run) ? run.path.front() : run.path.back(), seconds_for_ground);
}

Series trail_of(const LabelledRun& labelled, std::size_t colour, const Plane& plane, View view) {
  const Run& run = *labelled.run;
  Series trail{.label = label_of(labelled), .mark = Mark::trail, .colour = colour};
  // The swings of a run that has left for good would only hide the others.
  for (std::size_t k = 0, outside = 0; k < run.path.size() && !(flew_off(run) && outside == 2); ++k) {
    const Point place = plane.project(run.path[k]);
    outside = view.x.holds(place.x) && view.y.holds(place.y) ? 0 : outside + 1;
    trail.x.push_back(place.x);
    trail.y.push_back(plane.origin.size() == 1 ? run.losses[k] : place.y);
  }
  return trail;
}

Panel curve_ground(const Objective& objective, Interval x, const Options& options) {
  Series ground{.colour = grey};
  Interval heights{infinity, -infinity};
  for (const Point point : sample_curve(objective, x, options.bounds)) {
    ground.x.push_back(point.x);
    ground.y.push_back(point.y);
    if (std::isfinite(point.y)) heights = {std::min(heights.low, point.y), std::max(heights.high, point.y)};
  }
  return {.x = {.label = parameter_name(options.names, 0), .range = x},
          .y = {.label = "loss", .range = Interval{heights.at(-0.06), heights.at(1.04)}},
          .series = {ground}};
}

}  // namespace

Panel loss_panel(std::span<const LabelledRun> runs) {
  Panel panel{.x = {"step"}, .y = loss_axis(runs)};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Run& run = *runs[i].run;
    panel.series.push_back({.label = label_of(runs[i]), .y = run.losses, .colour = i});
    if (run.validation_losses.empty()) continue;
    panel.series.push_back(
        {label_of(runs[i]) + ", held-out rows", {}, run.validation_losses, Mark::dashed, i});
  }
  return panel;
}

Panel map_panel(const Objective& objective, std::span<const LabelledRun> runs, const Options& options) {
  std::vector<const Run*> recorded;
  for (const auto& [label, run] : runs) {
    if (!run->path.empty() && !run->path[0].empty()) recorded.push_back(run);
  }
  if (recorded.empty()) throw Error("A map needs a run that was made with record_path.");
  const Run& best = best_of(recorded);
  const std::size_t size = best.path[0].size();
  const auto [first, second] = size > 2 ? furthest_moved(best) : std::pair<std::size_t, std::size_t>(0, 1);
  const Plane plane =
      Plane::of_parameters(flew_off(best) ? best.path.front() : best.path.back(), first, second);
  const View view = view_around(places_to_show(plane, recorded), panel_aspect);

  Panel panel;
  if (size == 1) {
    panel = curve_ground(objective, view.x, options);
  } else {
    panel.x = {.label = parameter_name(options.names, first), .range = view.x};
    panel.y = {.label = parameter_name(options.names, second), .range = view.y};
    panel.contours = contours_of(sample_ground(objective, plane, view, seconds_for_ground, options.bounds));
    if (size > 2)
      panel.title = flew_off(best) ? "A slice through the start" : "A slice through the end point";
  }
  for (std::size_t i = 0; i < runs.size(); ++i) panel.series.push_back(trail_of(runs[i], i, plane, view));
  const auto mark = [&](const Vector& point, Mark kind) {
    const Point place = plane.project(point);
    panel.series.push_back({"", {place.x}, {size == 1 ? loss_at(objective, point) : place.y}, kind, black});
  };
  mark(best.path.front(), Mark::points);
  if (const std::optional<Vector> bottom = bottom_of(objective, best, options)) mark(*bottom, Mark::cross);
  return panel;
}

Figure descent_figure(const std::string& title, const Objective& objective, std::span<const LabelledRun> runs,
                      const Options& options) {
  return {title, {map_panel(objective, runs, options), loss_panel(runs)}};
}

}  // namespace thalweg::plot
