#include <thalweg/plot/contours.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include "plot/ticks.hpp"

namespace thalweg::plot {
namespace {

constexpr std::size_t no_edge = 0;  // Edge 0 lies in the border, so nothing crosses it.

// A field inside a border of holes, which closes every ring. Node n has edge 2n to the next node in
// its row, and edge 2n + 1 to the node above.
class BorderedGrid {
 public:
  explicit BorderedGrid(const Matrix& values)
      : width_(values.columns() + 2), height_(values.rows() + 2), values_(width_ * height_, infinity) {
    for (std::size_t j = 0; j < values.rows(); ++j) {
      for (std::size_t i = 0; i < values.columns(); ++i) {
        if (std::isfinite(values(j, i))) values_[(j + 1) * width_ + i + 1] = values(j, i);
      }
    }
  }

  // For each edge that the level crosses, the next one, going round with the lower ground on the left.
  std::vector<std::size_t> successors(double level) const {
    std::vector<std::size_t> next(2 * values_.size(), no_edge);
    for (std::size_t n = 0; n + width_ + 1 < values_.size(); ++n) {
      const std::array corners{values_[n], values_[n + 1], values_[n + width_ + 1], values_[n + width_]};
      const auto inside = [&](std::size_t k) { return corners[k % 4] <= level; };
      if (inside(0) == inside(1) && inside(1) == inside(2) && inside(2) == inside(3)) continue;
      const std::array edges{2 * n, 2 * (n + 1) + 1, 2 * (n + width_), 2 * n + 1};
      // At a saddle, the centre of the cell decides which corners are joined.
      const std::size_t turn = corners[0] + corners[1] + corners[2] + corners[3] <= 4 * level ? 1 : 3;
      for (std::size_t k = 0; k < 4; ++k) {
        if (!inside(k) || inside(k + 1)) continue;
        std::size_t entry = k + turn;
        while (inside(entry) || !inside(entry + 1)) entry += turn;
        next[edges[k]] = edges[entry % 4];
      }
    }
    return next;
  }

  // In cells from the first value of the field.
  Point crossing(std::size_t edge, double level) const {
    const bool upright = edge % 2 == 1;
    const std::size_t from = edge / 2;
    const std::size_t to = from + (upright ? width_ : 1);
    double share = (level - values_[from]) / (values_[to] - values_[from]);
    if (std::isinf(values_[from])) share = in_border(from) ? 0 : 0.5;
    if (std::isinf(values_[to])) share = in_border(to) ? 1 : 0.5;
    const std::size_t row = from / width_;
    return {static_cast<double>(from % width_) - 1 + (upright ? 0 : share),
            static_cast<double>(row) - 1 + (upright ? share : 0)};
  }

 private:
  bool in_border(std::size_t node) const {
    const std::size_t row = node / width_;
    const std::size_t column = node % width_;
    return row == 0 || column == 0 || row + 1 == height_ || column + 1 == width_;
  }

  std::size_t width_;
  std::size_t height_;
  Vector values_;
};

double distance_to_segment(Point point, Point from, Point to) {
  const Point along{to.x - from.x, to.y - from.y};
  const Point offset{point.x - from.x, point.y - from.y};
  const double square = along.x * along.x + along.y * along.y;
  const double share =
      square > 0 ? std::clamp((offset.x * along.x + offset.y * along.y) / square, 0.0, 1.0) : 0;
  const Point gap{offset.x - share * along.x, offset.y - share * along.y};
  return std::sqrt(gap.x * gap.x + gap.y * gap.y);
}

// Douglas and Peucker (1973), on a ring whose last point repeats its first. The result does not repeat it.
std::vector<Point> simplified(const std::vector<Point>& ring) {
  constexpr double tolerance = 0.03;  // Of a cell.
  std::vector<Point> kept;
  std::vector<std::pair<std::size_t, std::size_t>> pending{{0, ring.size() - 1}};
  while (!pending.empty()) {
    const auto [first, last] = pending.back();
    pending.pop_back();
    std::size_t furthest = first;
    double most = tolerance;
    for (std::size_t i = first + 1; i < last; ++i) {
      const double distance = distance_to_segment(ring[i], ring[first], ring[last]);
      if (distance <= most) continue;
      most = distance;
      furthest = i;
    }
    if (furthest == first) {
      kept.push_back(ring[first]);
    } else {
      pending.emplace_back(furthest, last);
      pending.emplace_back(first, furthest);
    }
  }
  return kept;
}

}  // namespace

Contour contour_at(const Field& field, double level) {
  const BorderedGrid grid(field.values);
  const auto cells_across = static_cast<double>(field.values.columns() - 1);
  const auto cells_up = static_cast<double>(field.values.rows() - 1);
  std::vector<std::size_t> next = grid.successors(level);
  Contour contour{.level = level};
  for (std::size_t first = 0; first < next.size(); ++first) {
    if (next[first] == no_edge) continue;
    std::vector<Point> ring;
    for (std::size_t edge = first; edge != no_edge; edge = std::exchange(next[edge], no_edge)) {
      ring.push_back(grid.crossing(edge, level));
    }
    ring = simplified(ring);
    for (Point& point : ring) point = {field.x.at(point.x / cells_across), field.y.at(point.y / cells_up)};
    if (ring.size() >= 3) contour.rings.push_back(std::move(ring));
  }
  return contour;
}

std::vector<Contour> contours_of(const Field& field, std::size_t count) {
  Vector sorted;
  std::ranges::copy_if(field.values.values(), std::back_inserter(sorted),
                       [](double value) { return std::isfinite(value); });
  if (sorted.empty()) return {};
  std::ranges::sort(sorted);

  std::vector<Contour> contours;
  double previous = sorted.front();
  for (std::size_t k = 1; k < count; ++k) {
    // Ring k encloses (k / count)² of the area, which spaces the rings of a bowl evenly.
    const double wanted = sorted[sorted.size() * k * k / (count * count)];
    const double step = round_step((wanted - previous) / 10);
    const double level = step * std::round(wanted / step);
    if (!(level > previous && level < sorted.back())) continue;
    contours.push_back(contour_at(field, level));
    previous = level;
  }
  contours.push_back(contour_at(field, sorted.back()));
  return contours;
}

}  // namespace thalweg::plot
