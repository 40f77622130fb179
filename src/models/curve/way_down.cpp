#include "models/curve/way_down.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/base/random.hpp>
#include <thalweg/descent/levenberg_marquardt.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::curve {
namespace {

constexpr std::size_t most_measured_whole = 200;
constexpr std::size_t lanczos_steps = 40;
constexpr int most_probing_steps = 30;
constexpr double clear_fall = 1e-6;
// Pivots that fall by a steady factor pass this before they reach the rank's tolerance, which is its square.
constexpr double clear_condition = 1e6;

// Takes the Hessian by differences of slopes. On the axes JᵀJ is I, so one length of step suits them all.
class Survey {
 public:
  Survey(RowResiduals& problem, const Bounds& bounds, const Footing& here, const Finding& found)
      : problem_(problem),
        bounds_(bounds),
        here_(here),
        found_(found),
        rank_(found.basic.size()),
        base_(here.slope) {
    if (!problem.exact_slopes) problem.loss_and_slope(here.x, base_);
    const double share = std::clamp(problem.rank_tolerance() * here.condition, 1e-6, 1e-2);
    const double clear_of_rounding = problem.precision() > epsilon ? 1e3 : 1e4;
    length_ = std::max(clear_of_rounding * here.rounding, std::sqrt(here.loss) * share);
  }

  /// The first `linear` axes move only linear parameters. Among those it is I, and the rest is symmetric.
  Matrix whole(std::size_t linear) {
    Matrix hessian(rank_, rank_);
    for (std::size_t k = 0; k < rank_; ++k) {
      hessian(k, k) = 1;
      if (k >= linear) multiply_in_place(hessian.row(k));
    }
    return hessian;
  }

  /// The Hessian on the rows of `basis`, which Lanczos's method chooses so that its extremes show.
  Matrix extremes(Matrix& basis) {
    Matrix hessian(basis.rows(), basis.rows());
    Vector next(rank_);
    Random random(0);
    for (std::size_t k = 0; k < basis.rows(); ++k) {
      // The noise is the first direction, and a new one where the others span all that they lead to.
      for (double& value : next) value += 1e-8 * random.normal();
      for (int pass = 0; pass < 2; ++pass) {
        for (std::size_t j = 0; j < k; ++j) add_scaled(next, -dot(next, basis.row(j)), basis.row(j));
      }
      scale(next, 1 / norm(next));
      copy(basis.row(k), next);
      multiply_in_place(next);
      for (std::size_t j = 0; j <= k; ++j) hessian(k, j) = dot(next, basis.row(j));
    }
    return hessian;
  }

  Vector point_along(ConstSpan weights, double length) const {
    Vector point = move_along(found_, weights, length, here_.x.size());
    add_scaled(point, 1, here_.x);
    return point;
  }

 private:
  // A direction that is closed on both sides is left as it is.
  void multiply_in_place(Span direction) {
    Vector slope(base_.size()), change(rank_);
    for (const double length : {length_, -length_}) {
      const Vector wanted = point_along(direction, length);
      Vector point = wanted;
      bounds_.project(point);
      if (point != wanted) continue;
      problem_.loss_and_slope(point, slope);
      for (std::size_t j = 0; j < rank_; ++j)
        change[j] = (slope[found_.basic[j]] - base_[found_.basic[j]]) / length;
      if (all_finite(change)) return multiply(direction, found_.axes, change);
    }
  }

  RowResiduals& problem_;
  const Bounds& bounds_;
  const Footing& here_;
  const Finding& found_;
  std::size_t rank_;
  Vector base_;  ///< The slope at the point.
  double length_;
};

}  // namespace

Vector move_along(const Finding& found, ConstSpan weights, double length, std::size_t size) {
  Vector of_basic(weights.size()), move(size);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] != 0)
      add_scaled(Span(of_basic).first(k + 1), length * weights[k], found.axes.row(k).first(k + 1));
  }
  for (std::size_t j = 0; j < of_basic.size(); ++j) move[found.basic[j]] = of_basic[j];
  return move;
}

bool finds_way_down(RowResiduals& problem, const Bounds& bounds, const Footing& here, Finding& found) {
  const std::size_t rank = found.basic.size();
  const std::size_t linear =
      std::ranges::count_if(found.basic, [&](std::size_t j) { return problem.linear[j]; });
  const bool whole = rank - linear <= most_measured_whole;
  if (const auto* curvature = whole ? problem.curvature_at(here.x) : nullptr) {
    if (curvature->surely_curves_up(here.gram, found.basic)) return false;
  }
  found.directions_searched = whole ? 0 : lanczos_steps;
  Survey survey(problem, bounds, here, found);
  Matrix basis(found.directions_searched, rank);
  const Matrix hessian = whole ? survey.whole(linear) : survey.extremes(basis);
  if (Matrix factor = hessian; cholesky(factor)) return false;

  const Eigenpairs pairs = eigenpairs(hessian);
  Vector way(rank);
  if (whole) copy(way, pairs.vectors.row(0));
  for (std::size_t k = 0; k < basis.rows(); ++k) add_scaled(way, pairs.vectors(0, k), basis.row(k));
  for (double length = std::sqrt(here.loss);
       std::abs(length * length * pairs.values[0]) > here.noise && length * length > epsilon * here.noise;
       length /= 4) {
    for (const double signed_length : {length, -length}) {
      Vector point = survey.point_along(way, signed_length);
      bounds.project(point);
      if (!(problem.loss(point) < here.loss - here.noise)) continue;
      found.lower_point = std::move(point);
      return true;
    }
  }
  return false;
}

bool falls_where_columns_seem_dependent(RowResiduals& problem, const Bounds& bounds, const Footing& here,
                                        Finding& found) {
  if (found.undetermined.size() == found.idle.size() || !problem.heed_faint_differences(true)) return false;
  LevenbergMarquardt probe(problem, here.x, {.bounds = bounds});
  for (int count = 0; count < most_probing_steps && probe.step() == Move::moved; ++count) {
    // Far out along a true dependency, rounding alone changes the loss.
    const double noise = 16 * loss_rounding(here.loss, residual_rounding(problem, probe.point(), here.gram));
    if (!(probe.loss() < (1 - clear_fall) * here.loss - noise)) continue;
    found.lower_point.assign(probe.point().begin(), probe.point().end());
    return true;
  }
  problem.heed_faint_differences(false);
  return false;
}

bool dependence_is_doubtful(const RowResiduals& problem, const Footing& here, const Finding& found) {
  const bool nothing_to_gain =
      found.exact && (problem.data_norm() == 0 ||
                      std::sqrt(here.loss) <= clear_condition * problem.precision() * problem.data_norm());
  if (nothing_to_gain) return false;
  if (found.undetermined.size() > found.idle.size()) return here.condition > clear_condition;
  // Where a sharpened rank has let them all pass, their terms must not round the residuals away.
  return problem.has_sharp_rank() &&
         residual_rounding(problem, here.x, here.gram) > 0.1 * std::sqrt(here.loss);
}

// A short move along the weakest axis changes next to nothing but the rounding. What it does change shrinks
// with the move, and rounding does not.
bool is_exact_by_chance(RowResiduals& problem, const Bounds& bounds, const Footing& here,
                        const Finding& found) {
  if (!found.exact || problem.is_linear() || here.condition <= clear_condition) return false;
  Vector weakest(found.basic.size());
  double gain = 0;  // The largest term of a move, over what is left of their sum.
  for (std::size_t k = 0; k < weakest.size(); ++k) {
    for (std::size_t j = 0; j <= k; ++j) {
      const double term = std::abs(found.axes(k, j)) * std::sqrt(here.gram(found.basic[j], found.basic[j]));
      if (!(term > gain)) continue;
      gain = term;
      std::ranges::fill(weakest, 0);
      weakest[k] = 1;
    }
  }
  const auto residual_after = [&](double share) {
    Vector point = move_along(found, weakest, share * problem.data_norm() / gain, here.x.size());
    add_scaled(point, 1, here.x);
    bounds.project(point);
    return std::sqrt(problem.loss(point));
  };
  const double near = residual_after(1e-6);
  return near > 100 * here.rounding && near * gain > 1e-2 * problem.data_norm() &&
         near > residual_after(1e-5) / 3;
}

}  // namespace thalweg::curve
