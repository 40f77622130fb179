#include "models/curve/check.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <thalweg/descent/levenberg_marquardt.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::curve {
namespace {

// The step that is left may move the residuals by this share of their norm (Bates and Watts, 1981). With n
// rows, each parameter is then within √n times this many standard errors of the minimum.
constexpr double most_offset = 1e-6;
// Parameters that cancel each other so badly that they round away more of the data than this get no
// allowance.
constexpr double most_rounding = 1e-6;
// How near a kink counts as on it, as a share of the parameter's scale.
constexpr double corner_reach = 1e-7;
constexpr int rank_probes = 40;

Matrix columns_of(const Matrix& matrix, const Indices& columns) {
  Matrix chosen(matrix.rows(), columns.size());
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t k = 0; k < columns.size(); ++k) chosen(i, k) = matrix(i, columns[k]);
  }
  return chosen;
}

Matrix triangle_at(RowResiduals& problem, ConstSpan x) {
  TriangularFactor factor(x.size() + 1);
  problem.fold(x, factor);
  return factor.triangle();
}

class Check {
 public:
  Check(RowResiduals& problem, ConstSpan x, const Bounds& bounds, Starts& starts)
      : problem_(problem),
        x_(x),
        bounds_(bounds),
        starts_(starts),
        gram_(x.size(), x.size()),
        slope_(x.size()) {
    loss_ = problem.linearize(x, gram_, slope_);
    rounding_ = residual_rounding(problem, x, gram_);
    if (problem.data_norm() > 0) rounding_ = std::min(rounding_, most_rounding * problem.data_norm());
    noise_ = 16 * loss_rounding(loss_, rounding_);
  }

  /// The parameters on whose two sides the slope points back, and jumps by far more than JᵀJ explains.
  Indices corners() {
    Indices cornered;
    for (std::size_t j = 0; j < x_.size(); ++j) {
      if (problem_.linear[j]) continue;
      const double reach = corner_reach * std::min(size_of(j), std::sqrt(loss_ / gram_(j, j)));
      const double step = std::max(reach, 8 * epsilon * std::abs(x_[j]));
      const double below = slope_at(j, -step), above = slope_at(j, step);
      const double smooth_jump = 2 * step * gram_(j, j) + rounding_ * std::sqrt(gram_(j, j));
      if (below < 0 && above > 0 && above - below > 100 * smooth_jump) cornered.push_back(j);
    }
    return cornered;
  }

  Finding run(Indices cornered) {
    found_ = {.exact = loss_ <= noise_, .cornered = std::move(cornered)};
    free_.clear();
    const bool finite = sort_parameters();
    const double fall = solve_for_step();
    found_.promised = fall / loss_;
    const bool level = finite && fall <= most_offset * most_offset * loss_ + noise_;
    if (found_.exact) {
      found_.ground = Ground::minimum;
    } else if (!found_.undetermined.empty() && !problem_.is_linear() && rank_is_higher_elsewhere()) {
      found_.ground = Ground::degenerate;
    } else if (level) {
      found_.ground = !problem_.is_linear() && finds_way_down() ? Ground::saddle : Ground::minimum;
    }
    return std::move(found_);
  }

 private:
  bool is_idle(std::size_t j) const {
    // In an exact fit, a term that should vanish is left at the size of the rounding.
    const double first = std::abs(starts_.first()[j]);
    const bool lost_in_rounding =
        first > 0 && std::max(first, std::abs(x_[j])) * std::sqrt(gram_(j, j)) <= 32 * rounding_;
    return gram_(j, j) == 0 || (found_.exact && lost_in_rounding);
  }

  double size_of(std::size_t j) const {
    const double size = std::max(std::abs(x_[j]), std::abs(starts_.first()[j]));
    return size > 0 ? size : 1;
  }

  // The slope along parameter j once it has moved by `offset`; NaN where it cannot.
  double slope_at(std::size_t j, double offset) {
    Vector point(x_.begin(), x_.end()), slope(x_.size());
    point[j] = bounds_.clamp(
        j, x_[j] + std::copysign(std::max(std::abs(offset), 8 * epsilon * std::abs(x_[j])), offset));
    return point[j] != x_[j] && std::isfinite(problem_.loss_and_slope(point, slope)) ? slope[j]
                                                                                     : not_a_number;
  }

  // On a bound at the edge of the domain, rows with infinite slopes of both signs add up to NaN.
  double slope_inside(std::size_t j) {
    if (!std::isnan(slope_[j])) return slope_[j];
    return slope_at(j, (x_[j] <= bounds_.low(j) ? 1 : -1) * epsilon * epsilon * size_of(j));
  }

  // Returns false if a free parameter has an infinite slope.
  bool sort_parameters() {
    bool finite = true;
    for (std::size_t j = 0; j < x_.size(); ++j) {
      if (std::ranges::count(found_.cornered, j) > 0) continue;
      if (bounds_.holds(j, x_[j], slope_inside(j))) {
        found_.at_bound.push_back(j);
      } else if (!(gram_(j, j) < infinity)) {
        finite = false;
      } else {
        free_.push_back(j);
        (is_idle(j) ? found_.idle : found_.basic).push_back(j);
      }
    }
    return finite;
  }

  void set_aside_dependent_columns(const Matrix& triangle) {
    std::set<std::size_t> undetermined(found_.idle.begin(), found_.idle.end());
    if (const Indices columns = found_.basic; !columns.empty()) {
      const PivotedQr pivoted(columns_of(triangle, columns).view(), problem_.rank_tolerance());
      condition_ = pivoted.pivot_ratio();
      for (const Dependency& dependency : pivoted.dependencies()) {
        std::erase(found_.basic, columns[dependency.column]);
        undetermined.insert(columns[dependency.column]);
        for (const std::size_t k : dependency.on) undetermined.insert(columns[k]);
      }
    }
    found_.undetermined.assign(undetermined.begin(), undetermined.end());
  }

  // Returns the fall that the step promises: ‖Qᵀr‖².
  double solve_for_step() {
    const Matrix triangle = triangle_at(problem_, x_);
    set_aside_dependent_columns(triangle);
    const std::size_t rank = found_.basic.size();
    Indices columns = found_.basic;
    columns.push_back(x_.size());
    TriangularFactor reduced(rank + 1);
    reduced.add_rows(MatrixView<const double>(columns_of(triangle, columns).view()));
    Matrix lower(rank, rank);
    for (std::size_t i = 0; i < rank; ++i) {
      for (std::size_t j = 0; j <= i; ++j) lower(i, j) = reduced.triangle()(j, i);
    }
    found_.axes = Matrix(rank, rank);
    for (std::size_t k = 0; k < rank; ++k) {
      found_.axes(k, k) = 1;
      upper_solve(lower, found_.axes.row(k));
    }
    const Vector projection = reduced.right_side();
    found_.step = move_along(projection, -1);
    return dot(projection, projection);
  }

  // Σ length·weights[k]·axis k, over all the parameters.
  Vector move_along(ConstSpan weights, double length) const {
    Vector move(x_.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
      for (std::size_t j = 0; j <= k; ++j) move[found_.basic[j]] += length * weights[k] * found_.axes(k, j);
    }
    return move;
  }

  Vector point_along(ConstSpan weights, double length) const {
    Vector point = move_along(weights, length);
    add_scaled(point, 1, x_);
    return point;
  }

  // Parameters that do the same job do so everywhere. Ones that have run off to a flat tail do not.
  bool rank_is_higher_elsewhere() {
    const double tolerance = std::sqrt(problem_.rank_tolerance());
    for (int probe = 0; probe < rank_probes; ++probe) {
      Vector point = starts_.draw(0.25 * (probe + 1));
      for (const std::size_t j : found_.at_bound) point[j] = x_[j];
      for (const std::size_t j : found_.cornered) point[j] = x_[j];
      const Matrix columns = columns_of(triangle_at(problem_, point), free_);
      if (all_finite(columns.values()) &&
          PivotedQr(without_faint_columns(columns).view(), tolerance).rank() > found_.basic.size()) {
        return true;
      }
    }
    return false;
  }

  // Near underflow a column has lost its digits, and would pass for independent.
  static Matrix without_faint_columns(Matrix columns) {
    for (std::size_t j = 0; j < columns.columns(); ++j) {
      double largest = 0;
      for (std::size_t i = 0; i < columns.rows(); ++i) largest = std::max(largest, std::abs(columns(i, j)));
      for (std::size_t i = 0; largest < 1e-140 && i < columns.rows(); ++i) columns(i, j) = 0;
    }
    return columns;
  }

  // The true Hessian, with the term Σ r∇²r that JᵀJ lacks, by differences of slopes along the axes. There
  // JᵀJ is I, so one length of step suits them all.
  Matrix hessian_on_axes() {
    const std::size_t rank = found_.basic.size();
    const double length = std::max(
        1e4 * rounding_, std::sqrt(loss_) * std::clamp(problem_.rank_tolerance() * condition_, 1e-6, 1e-2));
    Matrix hessian(rank, rank);
    Vector slope(x_.size()), change(rank);
    for (std::size_t k = 0; k < rank; ++k) {
      Vector axis(rank);
      hessian(k, k) = axis[k] = 1;
      for (const double signed_length : {length, -length}) {
        const Vector wanted = point_along(axis, signed_length);
        Vector point = wanted;
        bounds_.project(point);
        if (point != wanted) continue;
        problem_.loss_and_slope(point, slope);
        for (std::size_t j = 0; j < rank; ++j)
          change[j] = (slope[found_.basic[j]] - slope_[found_.basic[j]]) / signed_length;
        if (!all_finite(change)) continue;
        multiply(hessian.row(k), found_.axes, change);
        break;
      }
    }
    return hessian;
  }

  bool finds_way_down() {
    const Matrix hessian = hessian_on_axes();
    if (Matrix factor = hessian; cholesky(factor)) return false;
    const Eigenpairs pairs = eigenpairs(hessian);
    for (double length = std::sqrt(loss_);
         std::abs(length * length * pairs.values[0]) > noise_ && length * length > epsilon * noise_;
         length /= 4) {
      for (const double signed_length : {length, -length}) {
        found_.lower_point = point_along(pairs.vectors.row(0), signed_length);
        bounds_.project(found_.lower_point);
        if (problem_.loss(found_.lower_point) < loss_ - noise_) return true;
      }
    }
    return false;
  }

  RowResiduals& problem_;
  ConstSpan x_;
  const Bounds& bounds_;
  Starts& starts_;
  Matrix gram_;
  Vector slope_;
  double loss_ = 0;
  double rounding_ = 0;  ///< Of the residuals, in norm.
  double noise_ = 0;     ///< A change of the loss that rounding could explain.
  double condition_ = 1;
  Indices free_;
  Finding found_;
};

}  // namespace

Finding check_fit(RowResiduals& problem, ConstSpan x, const Bounds& bounds, Starts& starts) {
  Check check(problem, x, bounds, starts);
  Finding found = check.run({});
  if (found.ground == Ground::minimum || found.ground == Ground::saddle) return found;
  Indices cornered = check.corners();
  return cornered.empty() ? found : check.run(std::move(cornered));
}

}  // namespace thalweg::curve
