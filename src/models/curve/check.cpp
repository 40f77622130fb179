#include "models/curve/check.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <thalweg/descent/levenberg_marquardt.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/triangles.hpp"
#include "models/curve/crease.hpp"
#include "models/curve/way_down.hpp"

namespace thalweg::curve {
namespace {

// The step that is left may move the residuals by this share of their norm (Bates and Watts, 1981). With n
// rows, each parameter is then within √n times this many standard errors of the minimum.
constexpr double most_offset = 1e-6;
// Parameters that cancel each other so badly that they round away more of the data than this get no
// allowance.
constexpr double most_rounding = 1e-6;
// Near underflow a column has lost its digits, and would pass for independent.
constexpr double faint = 1e-140;
// How near a kink counts as on it, as a share of the parameter's scale.
constexpr double corner_reach = 1e-7;
// JᵀJ serves in place of a QR factorisation if it inflates no variance by more, and so keeps ten digits.
constexpr double most_inflation = 1e6;
constexpr std::size_t most_rank_probes = 40;
constexpr std::size_t fewest_rank_probes = 3;
constexpr std::size_t rank_probe_operations = 40'000'000'000;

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

// The columns of R⁻¹, as rows.
Matrix axes_of(MatrixView<const double> upper) {
  Matrix axes(upper.rows, upper.rows);
  for (std::size_t k = 0; k < upper.rows; ++k) axes(k, k) = 1;
  solve_triangle(Half::upper, upper, axes.view());
  return axes;
}

class Check {
 public:
  Check(RowResiduals& problem, ConstSpan x, const Bounds& bounds, Starts& starts)
      : problem_(problem),
        bounds_(bounds),
        starts_(starts),
        here_{x, Matrix(x.size(), x.size()), Vector(x.size())} {
    problem.end_rough_slopes();
    here_.loss = problem.gauss_newton_model(x, here_.gram, here_.slope);
    here_.rounding = residual_rounding(problem, x, here_.gram);
    const double most = std::max(most_rounding, 10 * problem.precision());
    if (problem.data_norm() > 0) here_.rounding = std::min(here_.rounding, most * problem.data_norm());
    here_.noise = 16 * loss_rounding(here_.loss, here_.rounding);
  }

  /// The parameters on whose two sides the slope points back, and jumps by far more than JᵀJ explains.
  Indices corners() {
    Indices cornered;
    for (std::size_t j = 0; j < here_.x.size(); ++j) {
      if (problem_.linear[j]) continue;
      const double reach = corner_reach * std::min(size_of(j), std::sqrt(here_.loss / here_.gram(j, j)));
      const double step = std::max(reach, 8 * epsilon * std::abs(here_.x[j]));
      const double below = slope_at(j, -step), above = slope_at(j, step);
      const double smooth_jump = 2 * step * here_.gram(j, j) + here_.rounding * std::sqrt(here_.gram(j, j));
      if (!(below < 0 && above > 0 && above - below > 100 * smooth_jump)) continue;
      // Differences of a faint term are so noisy that they can jump too.
      if (problem_.exact_slopes || (rises_at(j, -1e4 * step, below) && rises_at(j, 1e4 * step, above)))
        cornered.push_back(j);
    }
    return cornered;
  }

  Finding run(Indices cornered) {
    found_ = {.exact = here_.loss <= here_.noise, .cornered = std::move(cornered)};
    free_.clear();
    const bool finite = sort_parameters();
    std::ranges::stable_partition(found_.basic, [&](std::size_t j) { return problem_.linear[j] != 0; });
    found_.undetermined = found_.idle;
    const Vector projection = has_axes_by_gram() ? projection_by_gram() : projection_by_triangle();
    found_.step = move_along(found_, projection, -1, here_.x.size());
    const double fall = dot(projection, projection);
    found_.promised = fall / here_.loss;
    const bool level = finite && fall <= most_offset * most_offset * here_.loss + fall_by_rounding();
    if (found_.exact) {
      found_.ground = Ground::minimum;
    } else if (!found_.undetermined.empty() && !problem_.is_linear() &&
               (is_flat_and_idle() || rank_is_higher_elsewhere())) {
      found_.ground = Ground::degenerate;
    } else if (level) {
      const bool saddle = !problem_.is_linear() && finds_way_down(problem_, bounds_, here_, found_);
      found_.ground = saddle ? Ground::saddle : Ground::minimum;
      if (!saddle && falls_where_columns_seem_dependent(problem_, bounds_, here_, found_))
        found_.ground = Ground::blurred;
      if (found_.ground == Ground::minimum && falls_along_crease(problem_, bounds_, here_, found_))
        found_.ground = Ground::crease;
    } else if (problem_.heeds_faint_differences()) {
      found_.ground = Ground::blurred;
    }
    // Nothing but rounding keeps a linear model from its minimum.
    const bool settled = found_.ground == Ground::minimum;
    if ((settled || problem_.seems_linear()) && dependence_is_doubtful(problem_, here_, found_)) {
      found_.ground = Ground::indistinct;
    } else if (settled && is_exact_by_chance(problem_, bounds_, here_, found_)) {
      found_.ground = Ground::chance;
    }
    return std::move(found_);
  }

 private:
  // Coarse values blur the loss far more than its slope, which still leads on.
  double fall_by_rounding() const {
    if (problem_.precision() == epsilon) return here_.noise;
    const double blur =
        4 * here_.rounding + 100 * problem_.precision() * here_.condition * std::sqrt(here_.loss);
    return std::min(here_.noise, blur * blur);
  }

  bool is_idle(std::size_t j) const {
    // In an exact fit, a term that should vanish is left at the size of the rounding.
    const double first = std::abs(starts_.first()[j]);
    const bool lost_in_rounding =
        first > 0 &&
        std::max(first, std::abs(here_.x[j])) * std::sqrt(here_.gram(j, j)) <= 32 * here_.rounding;
    return here_.gram(j, j) == 0 || (found_.exact && lost_in_rounding);
  }

  double size_of(std::size_t j) const {
    const double size = std::max(std::abs(here_.x[j]), std::abs(starts_.first()[j]));
    return size > 0 ? size : 1;
  }

  // The slope along parameter j once it has moved by `offset`; NaN where it cannot.
  double slope_at(std::size_t j, double offset) {
    Vector point(here_.x.begin(), here_.x.end()), slope(here_.x.size());
    point[j] = bounds_.clamp(
        j,
        here_.x[j] + std::copysign(std::max(std::abs(offset), 8 * epsilon * std::abs(here_.x[j])), offset));
    return point[j] != here_.x[j] && std::isfinite(problem_.loss_and_slope(point, slope)) ? slope[j]
                                                                                          : not_a_number;
  }

  // Whether the loss bears out a good part of that slope.
  bool rises_at(std::size_t j, double offset, double slope) {
    Vector point(here_.x.begin(), here_.x.end());
    point[j] = bounds_.clamp(j, point[j] + offset);
    return !(problem_.loss(point) <= here_.loss + here_.noise + slope * (point[j] - here_.x[j]) / 4);
  }

  // On a bound at the edge of the domain, rows with infinite slopes of both signs add up to NaN.
  double slope_inside(std::size_t j) {
    if (!std::isnan(here_.slope[j])) return here_.slope[j];
    return slope_at(j, (here_.x[j] <= bounds_.low(j) ? 1 : -1) * epsilon * epsilon * size_of(j));
  }

  // Returns false if a free parameter has an infinite slope.
  bool sort_parameters() {
    bool finite = true;
    for (std::size_t j = 0; j < here_.x.size(); ++j) {
      if (std::ranges::count(found_.cornered, j) > 0) continue;
      if (bounds_.holds(j, here_.x[j], slope_inside(j))) {
        found_.at_bound.push_back(j);
      } else if (!(here_.gram(j, j) < infinity)) {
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
    if (Indices columns = found_.basic; !columns.empty()) {
      std::ranges::sort(columns);
      const PivotedQr pivoted(columns_of(triangle, columns).view(), problem_.rank_tolerance());
      here_.condition = pivoted.pivot_ratio();
      for (const Dependency& dependency : pivoted.dependencies()) {
        std::erase(found_.basic, columns[dependency.column]);
        undetermined.insert(columns[dependency.column]);
        for (const std::size_t k : dependency.on) undetermined.insert(columns[k]);
      }
    }
    found_.undetermined.assign(undetermined.begin(), undetermined.end());
  }

  bool has_axes_by_gram() {
    const Indices& basic = found_.basic;
    Matrix lower(basic.size(), basic.size());
    for (std::size_t i = 0; i < basic.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        lower(i, j) = here_.gram(std::max(basic[i], basic[j]), std::min(basic[i], basic[j]));
      if (lower(i, i) < faint * faint) return false;
    }
    if (!cholesky(lower)) return false;
    found_.axes = axes_of(lower.view().transposed());
    Vector inflation(basic.size());
    for (std::size_t k = 0; k < basic.size(); ++k) {
      for (std::size_t j = 0; j <= k; ++j) inflation[j] += found_.axes(k, j) * found_.axes(k, j);
    }
    for (std::size_t j = 0; j < basic.size(); ++j) inflation[j] *= here_.gram(basic[j], basic[j]);
    here_.condition = std::sqrt(max_abs(inflation));
    return max_abs(inflation) <= most_inflation;
  }

  // Qᵀr, whose square is the fall that a Gauss-Newton step promises.
  Vector projection_by_gram() const {
    Vector slope, projection(found_.basic.size());
    for (const std::size_t j : found_.basic) slope.push_back(here_.slope[j]);
    multiply(projection, found_.axes, slope);
    return projection;
  }

  // The same with the axes, where columns may depend on each other.
  Vector projection_by_triangle() {
    const Matrix triangle = triangle_at(problem_, here_.x);
    set_aside_dependent_columns(triangle);
    const std::size_t rank = found_.basic.size();
    Indices columns = found_.basic;
    columns.push_back(here_.x.size());
    TriangularFactor reduced(rank + 1);
    reduced.add_rows(MatrixView<const double>(columns_of(triangle, columns).view()));
    found_.axes = axes_of(reduced.leading());
    return reduced.right_side();
  }

  // The probes can miss the one place where idle parameters would do something. If the fit is no better than
  // a constant, that is likelier than that they never do.
  bool is_flat_and_idle() const {
    return !found_.idle.empty() && problem_.variance() > 0 && here_.loss > (1 - 1e-9) * problem_.variance();
  }

  // Parameters that do the same job do so everywhere. Ones that have run off to a flat tail do not.
  bool rank_is_higher_elsewhere() {
    const double tolerance = std::sqrt(problem_.rank_tolerance());
    const std::size_t probes =
        std::clamp(rank_probe_operations / problem_.rows() / here_.x.size() / here_.x.size(),
                   fewest_rank_probes, most_rank_probes);
    for (std::size_t probe = 0; probe < probes; ++probe) {
      Vector point = starts_.draw(0.25 * static_cast<double>(probe + 1));
      for (const std::size_t j : found_.at_bound) point[j] = here_.x[j];
      for (const std::size_t j : found_.cornered) point[j] = here_.x[j];
      const Matrix columns = columns_of(triangle_at(problem_, point), free_);
      if (all_finite(columns.values()) &&
          PivotedQr(without_faint_columns(columns).view(), tolerance).rank() > found_.basic.size()) {
        return true;
      }
    }
    return false;
  }

  static Matrix without_faint_columns(Matrix columns) {
    for (std::size_t j = 0; j < columns.columns(); ++j) {
      double largest = 0;
      for (std::size_t i = 0; i < columns.rows(); ++i) largest = std::max(largest, std::abs(columns(i, j)));
      for (std::size_t i = 0; largest < faint && i < columns.rows(); ++i) columns(i, j) = 0;
    }
    return columns;
  }

  RowResiduals& problem_;
  const Bounds& bounds_;
  Starts& starts_;
  Footing here_;
  Indices free_;
  Finding found_;
};

}  // namespace

Finding check_fit(RowResiduals& problem, ConstSpan x, const Bounds& bounds, Starts& starts) {
  Check check(problem, x, bounds, starts);
  Finding found = check.run({});
  if (found.ground == Ground::minimum || found.ground == Ground::indistinct ||
      found.ground == Ground::chance || !found.lower_point.empty())
    return found;
  Indices cornered = check.corners();
  return cornered.empty() ? found : check.run(std::move(cornered));
}

}  // namespace thalweg::curve
