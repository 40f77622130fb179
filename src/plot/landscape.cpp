#include <thalweg/plot/landscape.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/stopwatch.hpp>

namespace thalweg::plot {
namespace {

constexpr std::size_t coarsest_grid = 21;

double share_of(std::size_t index, std::size_t count) {
  return static_cast<double>(index) / static_cast<double>(count - 1);
}

// A grid of 2n - 1 points a side holds the one of n, whose values are reused.
Matrix refined(const Matrix& coarse, const std::function<double(double, double)>& height) {
  const std::size_t size = 2 * coarse.rows() - 1;
  Matrix fine(size, size);
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t i = 0; i < size; ++i) {
      const bool known = i % 2 == 0 && j % 2 == 0;
      fine(j, i) = known ? coarse(j / 2, i / 2) : height(share_of(i, size), share_of(j, size));
    }
  }
  return fine;
}

Matrix sampled(std::size_t size, const std::function<double(double, double)>& height) {
  Matrix values(size, size);
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t i = 0; i < size; ++i) values(j, i) = height(share_of(i, size), share_of(j, size));
  }
  return values;
}

// The parabola through three values at 0, 1/2 and 1.
double parabola(ConstSpan values, double t) {
  return values[0] * (2 * t - 1) * (t - 1) + values[1] * 4 * t * (1 - t) + values[2] * t * (2 * t - 1);
}

Interval centred(Interval range, double width) {
  return {range.at(0.5) - width / 2, range.at(0.5) + width / 2};
}

}  // namespace

Plane Plane::of_parameters(ConstSpan point, std::size_t first, std::size_t second) {
  Plane plane{Vector(point.begin(), point.end()), Vector(point.size()), Vector(point.size())};
  plane.origin[first] = 0;
  plane.across[first] = 1;
  if (second < point.size()) {
    plane.origin[second] = 0;
    plane.up[second] = 1;
  }
  return plane;
}

Point Plane::project(ConstSpan point) const {
  Point place;
  for (std::size_t i = 0; i < point.size(); ++i) {
    place.x += (point[i] - origin[i]) * across[i];
    place.y += (point[i] - origin[i]) * up[i];
  }
  return place;
}

void Plane::lift(Point place, Span point) const {
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = origin[i] + place.x * across[i] + place.y * up[i];
}

View view_around(std::span<const Point> places, double aspect) {
  constexpr double with_room = 1.5;
  constexpr double most_distortion = 8;
  View box{{infinity, -infinity}, {infinity, -infinity}};
  for (const Point place : places) {
    if (!(std::abs(place.x) < 1e150 && std::abs(place.y) < 1e150)) continue;
    box.x = {std::min(box.x.low, place.x), std::max(box.x.high, place.x)};
    box.y = {std::min(box.y.low, place.y), std::max(box.y.high, place.y)};
  }
  if (box.x.width() < 0) box = {{0, 0}, {0, 0}};
  const auto spread = [](Interval range) {
    return range.width() > 1e-9 * std::abs(range.low) ? with_room * range.width() : 0;
  };
  double width = spread(box.x);
  double height = spread(box.y);
  if (width == 0 && height == 0) height = std::max({2.0, std::abs(box.x.low), std::abs(box.y.low)});
  const double distortion = std::max(width, aspect * height) / std::min(width, aspect * height);
  if (distortion <= most_distortion || width == 0 || height == 0) {
    width = std::max(width, aspect * height);
    height = width / aspect;
  }
  return {centred(box.x, width), centred(box.y, height)};
}

std::vector<Point> places_to_show(const Plane& plane, std::span<const Run* const> runs) {
  // With nothing else to show, the first few steps show how the flight begins.
  const std::size_t early = std::ranges::all_of(runs, [](const Run* run) { return flew_off(*run); }) ? 4 : 1;
  std::vector<Point> places;
  for (const Run* run : runs) {
    const std::size_t shown = flew_off(*run) ? std::min(early, run->path.size()) : run->path.size();
    for (std::size_t k = 0; k < shown; ++k) places.push_back(plane.project(run->path[k]));
  }
  return places;
}

double loss_at(const Objective& objective, ConstSpan point, const Bounds& bounds) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (point[i] < bounds.low(i) || point[i] > bounds.high(i)) return not_a_number;
  }
  if (objective.loss) return objective.loss(point);
  if (!objective.loss_and_gradient) throw Error("A map needs the loss, and only its gradient was given.");
  Vector gradient(point.size());
  return objective.loss_and_gradient(point, gradient);
}

Field sample_ground(const Objective& objective, const Plane& plane, View view, double seconds,
                    const Bounds& bounds, std::size_t finest) {
  Vector point(plane.origin.size());
  const auto height = [&](double across, double up) {
    plane.lift({view.x.at(across), view.y.at(up)}, point);
    return loss_at(objective, point, bounds);
  };
  if (objective.quadratic && bounds.empty()) {
    const Matrix nine = sampled(3, height);
    return {view.x, view.y, sampled(finest, [&](double across, double up) {
              return parabola(std::array{parabola(nine.row(0), across), parabola(nine.row(1), across),
                                         parabola(nine.row(2), across)},
                              up);
            })};
  }
  const Stopwatch clock;
  Matrix values = sampled(coarsest_grid, height);
  while (values.rows() < finest && 4 * clock.seconds() < seconds) values = refined(values, height);
  return {view.x, view.y, std::move(values)};
}

std::vector<Point> sample_curve(const Objective& objective, Interval x, const Bounds& bounds) {
  std::vector<Point> curve(401);
  for (std::size_t i = 0; i < curve.size(); ++i) {
    const double place = x.at(share_of(i, curve.size()));
    curve[i] = {place, loss_at(objective, {&place, 1}, bounds)};
  }
  return curve;
}

}  // namespace thalweg::plot
