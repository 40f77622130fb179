// The way down from a kink is against the shortest mean of the slopes on all its sides (Wolfe, 1975). Here
// the slopes are taken on axes that make JᵀJ the identity, so that it is also the Gauss-Newton step along the
// kink.
#include "models/curve/crease.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/triangles.hpp"

namespace thalweg::curve {
namespace {

constexpr double least_fall = 1e-10;  // Of the loss.
constexpr int most_ways = 8;
constexpr int most_exchanges = 1000;

// The point of their convex hull that is nearest to zero, by moving weight from the worst to the best.
Vector shortest_mean(const std::vector<Vector>& slopes) {
  Vector mean = slopes.front(), weights(slopes.size()), along(slopes.size()), edge(mean.size());
  weights.front() = 1;
  for (int exchange = 0; exchange < most_exchanges; ++exchange) {
    std::size_t best = 0, worst = std::ranges::max_element(weights) - weights.begin();
    for (std::size_t k = 0; k < slopes.size(); ++k) along[k] = dot(slopes[k], mean);
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      if (along[k] < along[best]) best = k;
      if (weights[k] > 0 && along[k] > along[worst]) worst = k;
    }
    const double gap = along[worst] - along[best];
    if (!(gap > 1e-3 * dot(mean, mean))) break;
    step_from(edge, slopes[best], -1, slopes[worst]);
    const double moved = std::min(weights[worst], gap / dot(edge, edge));
    weights[worst] -= moved;
    weights[best] += moved;
    add_scaled(mean, moved, edge);
  }
  return mean;
}

class Crease {
 public:
  /// The slopes are taken where the residuals have moved by the share `reach` of their norm.
  Crease(RowResiduals& problem, const Bounds& bounds, const Footing& here, const Finding& found, double reach)
      : problem_(problem),
        bounds_(bounds),
        here_(here),
        free_(found.cornered),
        cornered_(found.cornered.size()),
        length_(reach * std::sqrt(here.loss)),
        least_(here.noise + least_fall * here.loss),
        gram_(here.gram) {
    free_.insert(free_.end(), found.basic.begin(), found.basic.end());
  }

  /// Empty if there is none.
  Vector lower_point() {
    if (!take_axes()) return {};
    for (std::size_t k = 0; k < cornered_; ++k) {
      Vector move = move_off(k, gram_, 1e-2);
      add_slope_towards(move);
      scale(move, -1);
      add_slope_towards(move);
    }
    for (int ways = 0; ways < most_ways && !slopes_.empty(); ++ways) {
      Vector way = shortest_mean(slopes_);
      const double promised = dot(way, way);
      if (!(promised > least_)) break;
      solve_triangle(Half::upper, lower_.view().transposed(), way);
      for (double share = 1; share * promised > least_ && share > 1e-4; share /= 4) {
        if (Vector point = point_at(way, -share); problem_.loss(point) < here_.loss - least_) return point;
      }
      // Where several kinks meet, it has led to a side that was not yet seen.
      scale(way, -length_ / std::sqrt(promised));
      add_slope_towards(way);
    }
    return {};
  }

 private:
  Vector point_at(ConstSpan move, double times) const {
    Vector point(here_.x.begin(), here_.x.end());
    for (std::size_t k = 0; k < free_.size(); ++k) point[free_[k]] += times * move[k];
    bounds_.project(point);
    return point;
  }

  // Mostly in one cornered parameter, and a little in the others so as to leave every kink. On a fold a
  // parameter has next to no slope, and only a share of its size says what is near.
  Vector move_off(std::size_t mostly, const Matrix& gram, double share) {
    Vector move(free_.size());
    for (std::size_t k = 0; k < cornered_; ++k) {
      const std::size_t j = free_[k];
      const double size = here_.x[j] == 0 ? 1 : std::abs(here_.x[j]);
      move[k] = std::min(length_ / std::sqrt(gram(j, j)), share * size);
      if (k != mostly) move[k] *= std::copysign(random_.uniform(0.2, 0.4), random_.normal());
    }
    return move;
  }

  // On the kink itself, differences give no sound columns. A slight ridge lets columns be dependent.
  bool take_axes() {
    Matrix part(free_.size(), free_.size());
    Vector slope(here_.x.size());
    problem_.gauss_newton_model(point_at(move_off(0, here_.gram, 1e-4), 1), gram_, slope);
    for (std::size_t i = 0; i < free_.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        part(i, j) = gram_(std::max(free_[i], free_[j]), std::min(free_[i], free_[j]));
      part(i, i) *= 1 + 1e-12;
    }
    std::optional<Matrix> factor = factor_of(std::move(part));
    if (factor) lower_ = std::move(*factor);
    return factor.has_value();
  }

  // Extrapolated back to the kink from two points on that side.
  void add_slope_towards(ConstSpan move) {
    Vector whole(here_.x.size()), slope(free_.size());
    for (const auto& [times, weight] : {std::pair(1, 2), std::pair(2, -1)}) {
      problem_.loss_and_slope(point_at(move, times), whole);
      for (std::size_t k = 0; k < free_.size(); ++k) slope[k] += weight * whole[free_[k]];
    }
    solve_triangle(Half::lower, lower_.view(), slope);
    if (all_finite(slope)) slopes_.push_back(std::move(slope));
  }

  RowResiduals& problem_;
  const Bounds& bounds_;
  const Footing& here_;
  Indices free_;  ///< The cornered parameters, and then the basic ones.
  std::size_t cornered_;
  double length_;
  double least_;  ///< A smaller fall does not count.
  Matrix gram_;   ///< Beside the kink.
  Matrix lower_;
  std::vector<Vector> slopes_;
  Random random_{0};
};

}  // namespace

bool falls_along_crease(RowResiduals& problem, const Bounds& bounds, const Footing& here, Finding& found) {
  const auto falls = [&](double reach) {
    found.lower_point = Crease(problem, bounds, here, found, reach).lower_point();
    return !found.lower_point.empty();
  };
  if (found.cornered.empty()) return false;
  // Differences need room beside a kink, and yet the next kink may be near.
  return problem.exact_slopes ? falls(1e-6) : falls(3e-3) || falls(1e-4);
}

}  // namespace thalweg::curve
