#include <thalweg/plot/survey.hpp>

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/stopwatch.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/plot/figure.hpp>

#include "diagnosis/spectrum.hpp"

namespace thalweg::plot {
namespace {

// An eigenvector's sign is arbitrary; fixing it keeps the map from flipping as the start moves.
Vector with_largest_positive(ConstSpan direction) {
  Vector result(direction.begin(), direction.end());
  if (*std::ranges::max_element(result, {}, [](double part) { return std::abs(part); }) < 0)
    scale(result, -1);
  return result;
}

View curve_view(const Objective& objective, Interval x, double start_loss) {
  Interval heights{infinity, -infinity};
  for (const Point point : sample_curve(objective, x)) {
    if (std::isfinite(point.y)) heights = {std::min(heights.low, point.y), std::max(heights.high, point.y)};
  }
  if (heights.width() < 0) return {x, {}};
  if (start_loss > heights.low)
    heights.high = std::min(heights.high, start_loss + 1.5 * (start_loss - heights.low));
  if (!(heights.width() > 1e-12 * std::abs(heights.low)))
    heights.high += std::max(1.0, std::abs(heights.low));
  return {x, {heights.at(-0.1), heights.at(1.05)}};
}

// Doubles `offset` until the ground that far from the centre is as high as `level`, up to `most`.
Point reach_up_to(const Objective& objective, const Plane& plane, Point centre, Point offset, double level,
                  double most) {
  Vector point(plane.origin.size());
  for (; 2 * std::hypot(offset.x, offset.y) < most; offset = {2 * offset.x, 2 * offset.y}) {
    plane.lift({centre.x + 2 * offset.x, centre.y + 2 * offset.y}, point);
    if (!(loss_at(objective, point) < level)) break;
  }
  return offset;
}

bool is_dip(const Matrix& values, std::size_t row, std::size_t column) {
  for (std::size_t j = row - 1; j <= row + 1; ++j) {
    for (std::size_t i = column - 1; i <= column + 1; ++i) {
      if (!(values(row, column) <= values(j, i))) return false;
    }
  }
  // Of two equal neighbours only one counts, and so a plateau has no dips.
  return values(row, column) < values(row - 1, column) && values(row, column) < values(row, column - 1);
}

}  // namespace

std::optional<Vector> bottom_from(const Objective& objective, ConstSpan point, double seconds) {
  Result result = minimize(objective, point, {.stop = {.seconds = seconds}});
  if (result.outcome != Outcome::converged && !(result.outcome == Outcome::stalled && result.on_kink))
    return {};
  return std::move(result.parameters);
}

Eigenpairs curvature_at(const Objective& objective, ConstSpan point) {
  constexpr std::size_t most_products = 300;
  const Bounds none;
  Sampler sampler(objective, none, point);
  if (!sampler.start().finite()) return {};
  const Spectrum spectrum = spectrum_at(sampler, sampler.start(), most_products);
  if (!all_finite(spectrum.values)) return {};
  return {spectrum.values, spectrum.vectors};
}

Survey survey_of(const Objective& objective, ConstSpan start, double seconds) {
  Survey survey{Vector(start.begin(), start.end()), bottom_from(objective, start, seconds)};
  survey.curvature = curvature_at(objective, start);
  survey.length = std::max(1.0, norm(start));
  if (!survey.minimum) return survey;
  Vector way = *survey.minimum;
  add_scaled(way, -1, start);
  if (norm(way) > 1e-9 * norm(start)) survey.length = norm(way);
  // A flat bottom allows any rate, and one that suits the bottom is no use if it throws the first step far
  // off.
  Eigenpairs at_minimum = curvature_at(objective, *survey.minimum);
  const auto top = [](const Eigenpairs& pairs) { return pairs.values.empty() ? 0 : pairs.values.back(); };
  survey.judged_at_minimum = top(at_minimum) > std::max(0.0, top(survey.curvature) / 4);
  if (survey.judged_at_minimum) survey.curvature = std::move(at_minimum);
  return survey;
}

Plane plane_of_curvature(const Objective& objective, ConstSpan point) {
  const Matrix directions = curvature_at(objective, point).vectors;
  if (directions.rows() < 2) throw Error("The curvature is not finite here, so it gives no directions.");
  return {Vector(point.begin(), point.end()), with_largest_positive(directions.row(0)),
          with_largest_positive(directions.row(directions.rows() - 1))};
}

View opening_view(const Objective& objective, const Survey& survey, const Plane& plane) {
  const Point start = plane.project(survey.start);
  const Point centre = survey.minimum ? plane.project(*survey.minimum) : Point{};
  const double start_loss = loss_at(objective, survey.start);
  const bool curve = survey.start.size() == 1;
  const double beyond = curve ? 1 : 0.4;
  std::vector<Point> places{
      start, {centre.x + beyond * (centre.x - start.x), centre.y + beyond * (centre.y - start.y)}};
  const double distance = std::hypot(start.x - centre.x, start.y - centre.y);
  if (curve) return curve_view(objective, view_around(places, 1).x, start_loss);
  // The start may happen to lie in line with the minimum; then the ground decides how much to show across.
  for (const Point seed : {Point{1e-12 * distance, 0}, Point{0, 1e-12 * distance}}) {
    const double level = survey.minimum ? start_loss : infinity;
    const Point reach = reach_up_to(objective, plane, centre, seed, level, distance / 3);
    places.push_back({centre.x + reach.x, centre.y + reach.y});
    places.push_back({centre.x - reach.x, centre.y - reach.y});
  }
  return view_around(places, panel_aspect);
}

std::vector<Vector> minima_of(const Objective& objective, const Plane& plane, const Field& field,
                              double seconds) {
  constexpr std::size_t most_tried = 64;
  const Matrix& values = field.values;
  std::vector<std::pair<double, Point>> dips;
  for (std::size_t j = 1; j + 1 < values.rows(); ++j) {
    for (std::size_t i = 1; i + 1 < values.columns(); ++i) {
      if (!is_dip(values, j, i)) continue;
      dips.emplace_back(values(j, i),
                        Point{field.x.at(static_cast<double>(i) / static_cast<double>(values.columns() - 1)),
                              field.y.at(static_cast<double>(j) / static_cast<double>(values.rows() - 1))});
    }
  }
  std::ranges::sort(dips, {}, &std::pair<double, Point>::first);
  const Stopwatch clock;
  std::vector<Vector> minima;
  Vector point(plane.origin.size());
  for (std::size_t k = 0; k < std::min(dips.size(), most_tried) && clock.seconds() < seconds; ++k) {
    plane.lift(dips[k].second, point);
    if (auto bottom = bottom_from(objective, point, seconds)) minima.push_back(std::move(*bottom));
  }
  return minima;
}

}  // namespace thalweg::plot
