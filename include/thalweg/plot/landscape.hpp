#pragma once
#include <cstddef>
#include <span>

#include <thalweg/descent/bounds.hpp>
#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/run.hpp>
#include <thalweg/plot/contours.hpp>

// A loss seen as ground: which part of it to look at, and its height there.
namespace thalweg::plot {

/// The points origin + x * across + y * up, for two unit vectors at right angles.
struct Plane {
  Vector origin;
  Vector across;
  Vector up;  ///< All zero for a loss of one parameter.

  /// The plane through `point` in which x and y are the parameters `first` and `second`.
  static Plane of_parameters(ConstSpan point, std::size_t first, std::size_t second);

  /// The nearest place in the plane.
  Point project(ConstSpan point) const;
  void lift(Point place, Span point) const;
};

struct View {
  Interval x;
  Interval y;
};

/// A view of the places with room around them. Unless their spreads in x and y differ greatly, it is
/// `aspect` times as wide as high, so that a frame of that shape shows angles truly.
View view_around(std::span<const Point> places, double aspect);

inline bool flew_off(const Run& run) {
  return run.outcome == Outcome::diverged || run.outcome == Outcome::unbounded;
}

/// The places that a map of these runs should show. It does not follow a run that flies off.
std::vector<Point> places_to_show(const Plane& plane, std::span<const Run* const> runs);

/// The loss at a point, or NaN outside the bounds.
double loss_at(const Objective& objective, ConstSpan point, const Bounds& bounds = {});

/// The loss over the view. The grid starts at 21 points a side, and is doubled until it has `finest` or
/// would take more than about `seconds`. A quadratic loss costs nine evaluations.
Field sample_ground(const Objective& objective, const Plane& plane, View view, double seconds,
                    const Bounds& bounds = {}, std::size_t finest = 161);

/// A loss of one parameter, at even steps over the interval.
std::vector<Point> sample_curve(const Objective& objective, Interval x, const Bounds& bounds = {});

}  // namespace thalweg::plot
