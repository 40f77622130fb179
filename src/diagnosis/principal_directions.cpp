#include <thalweg/base/random.hpp>
#include <thalweg/kernels/symmetric.hpp>

#include "diagnosis/directions.hpp"

namespace thalweg {
namespace {

constexpr int mixtures = 6;

void multiply_each(Span values, ConstSpan factors) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
}

// Forward differences blur the small eigenvalues. Central ones along their own eigenvectors tell them apart.
Eigenpairs sharpened(SecondDerivatives& second, const Sample& at, const LocalModel& model,
                     const Eigenpairs& rough, double gentle) {
  const std::size_t n = at.size();
  Matrix rotated(n, n);
  Vector direction(n), product(n), column(n);
  for (std::size_t k = n; k-- > 0;) {
    rotated(k, k) = rough.values[k];
    if (std::abs(rough.values[k]) > gentle) continue;
    copy(direction, rough.vectors.row(k));
    multiply_each(direction, model.units);
    second.product(at, model.sizes, direction, product, true);
    multiply_each(product, model.units);
    multiply(column, rough.vectors, product);
    if (!all_finite(column)) return rough;
    for (std::size_t j = k; j < n; ++j) rotated(j, k) = column[j];
  }
  const Eigenpairs inner = eigenpairs(rotated);
  Eigenpairs sharp{inner.values, Matrix(n, n)};
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t j = 0; j < n; ++j)
      add_scaled(sharp.vectors.row(k), inner.vectors(k, j), rough.vectors.row(j));
  }
  return sharp;
}

void add_mixtures(std::vector<Directions::Line>& lines, ConstSpan sizes) {
  const std::size_t count = lines.size();
  if (std::ranges::count_if(lines, &Directions::Line::in_valley) < 2) return;
  Random random(count);
  for (int made = 0; made < mixtures; ++made) {
    Vector mixture(sizes.size());
    for (std::size_t k = 0; k < count; ++k) {
      const double length = relative_length(lines[k].direction, sizes);
      if (lines[k].in_valley && length > 0) add_scaled(mixture, random.normal() / length, lines[k].direction);
    }
    lines.push_back({std::move(mixture), 0, true, true});
  }
}

void add_way_back(Directions& directions, const Eigenpairs& pairs, ConstSpan units, double gentle,
                  const Sample& start, const Sample& at) {
  const std::size_t n = at.size();
  Vector way(n), direction(n);
  for (std::size_t i = 0; i < n; ++i) way[i] = at.is_held(i) ? 0 : (start.x[i] - at.x[i]) / units[i];
  Vector& back = directions.ways_back.emplace_back(Directions::Line{Vector(n)}).direction;
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = 0; i < n; ++i) direction[i] = at.is_held(i) ? 0 : pairs.vectors(k, i) * units[i];
    const double curvature = pairs.values[k], length = dot(pairs.vectors.row(k), way);
    if (curvature <= gentle || is_soft(curvature * length * length, start, at)) {
      add_scaled(back, length, direction);
    } else {
      scale(directions.stiff_walls.emplace_back(direction), 1 / std::sqrt(curvature));
    }
  }
}

}  // namespace

Directions principal_directions(SecondDerivatives& second, const Sample& start, const Sample& at,
                                LocalModel model) {
  const std::size_t n = at.size();
  bool graded = false;
  // A unit diagonal hides a parameter that has almost no curvature. Count it as part of the valley.
  for (std::size_t i = 0; i < n; ++i) {
    if (at.is_held(i) || model.slackness(i) < std::min(0.2 / std::pow(second.accuracy(), 2), 1e14)) continue;
    const double factor = std::sqrt(1e6 / model.slackness(i));
    model.units[i] *= factor;
    scale(model.scaled.row(i), factor);
    graded = true;
    for (std::size_t j = 0; j < n; ++j) model.scaled(j, i) *= factor;
  }
  Eigenpairs pairs = eigenpairs(model.scaled);
  const double gentle = std::max(1e-4, 30 * second.accuracy());
  if ((second.accuracy() > 1e-12 || graded) && n > 1) pairs = sharpened(second, at, model, pairs, gentle);

  Directions directions{.curvatures = Vector(n)};
  Directions::Line newton{Vector(n)};
  for (std::size_t i = 0; i < n; ++i)
    directions.curvatures[i] =
        at.is_held(i) ? 0 : std::abs(model.scaled(i, i)) / model.units[i] / model.units[i];
  for (std::size_t k = 0; k < n; ++k) {
    const double curvature = pairs.values[k];
    Vector direction(n);
    double free_share = 0;
    for (std::size_t i = 0; i < n; ++i) {
      if (at.is_held(i)) continue;
      direction[i] = pairs.vectors(k, i) * model.units[i];
      free_share += pairs.vectors(k, i) * pairs.vectors(k, i);
    }
    if (free_share < 1e-6) continue;
    const double length = -dot(direction, at.gradient) / std::max(std::abs(curvature), 1e-14);
    add_scaled(newton.direction, length, direction);
    newton.curvature -= length * dot(direction, at.gradient);
    if (curvature > gentle) scale(directions.walls.emplace_back(direction), 1 / std::sqrt(curvature));
    directions.lines.push_back({std::move(direction), curvature * free_share, curvature <= gentle});
  }
  add_mixtures(directions.lines, model.sizes);
  add_way_back(directions, pairs, model.units, gentle, start, at);
  const bool curves_down = pairs.values.front() < -gentle;
  directions.lines.insert(directions.lines.begin() + (curves_down ? 1 : 0), std::move(newton));
  return directions;
}

}  // namespace thalweg
