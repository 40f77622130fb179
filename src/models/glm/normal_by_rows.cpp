#include <algorithm>
#include <cmath>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/normal_equations.hpp"
#include "models/glm/wide_rows.hpp"

// In the terms of wide_rows.hpp, with B = P F A and b = P F y, the x that minimises ‖Bx − b‖² + ridge ‖x‖²
// is Bᵀu, where (BBᵀ + ridge I) u = b.
namespace thalweg::glm {
namespace {

constexpr double good_error = 1e-10;
constexpr double worst_error = 1e-7;
constexpr int most_passes = 5;
constexpr std::size_t most_steps_for_a_digit = 100;

double mean_square(ConstSpan values) { return dot(values, values) / static_cast<double>(values.size()); }

double relative(ConstSpan part, ConstSpan whole) {
  const double size = norm(part);
  return size == 0 ? 0 : std::isfinite(size) ? size / norm(whole) : infinity;
}

// Each matrix has a row for each target.
class RowEquations {
 public:
  RowEquations(const Problem& problem, MatrixView<const double> targets)
      : problem_(problem),
        rows_(problem.design),
        centring_(problem),
        size_(problem.design.rows),
        ridge_(problem.options.l2 * static_cast<double>(size_)),
        b_(targets.columns, size_),
        means_(targets.columns),
        fits_{Matrix(targets.columns, problem.user_size()), Vector(targets.columns),
              Vector(targets.columns)} {
    for (std::size_t k = 0; k < b_.rows(); ++k) {
      for (std::size_t i = 0; i < size_; ++i) b_(k, i) = targets(i, k);
      means_[k] = centring_.apply(b_.row(k));
      means_[k] += centring_.project(b_.row(k));  // What rounding left of a large mean.
      fits_.start_losses[k] = mean_square(b_.row(k)) + means_[k] * means_[k];
    }
  }

  std::optional<LinearFits> solve() && {
    // Single precision halves the work of the products, and costs a pass or two more.
    const bool single_pays = size_ > 150 + 8 * b_.rows();
    const bool solved = !rows_.is_dense() ? iterate()
                                          : (single_pays && refine(rows_.gram<float>(), 1e-4)) ||
                                                refine(rows_.gram<double>(), 1e-10);
    if (!solved || !all_finite(fits_.losses)) return {};
    return std::move(fits_);
  }

 private:
  // From AAᵀ to the factor. Returns false if a pivot's square is under this share of its entry of F AAᵀ F.
  bool factorise(Matrix& products, double least_pivot) const {
    const ConstSpan factors = centring_.factors();
    Vector along(size_), floors(size_);
    double mean = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      const Span row = products.row(i).first(i + 1);
      for (std::size_t j = 0; j <= i; ++j) row[j] *= factors[i] * factors[j];
      along[i] = dot(row, factors.first(i + 1));
      add_scaled(Span(along).first(i), factors[i], row.first(i));
      floors[i] = least_pivot * row[i];
      mean += row[i] / static_cast<double>(size_);
    }
    // P on both sides is an update of rank two. No b has a part along the factors, so the curvature that
    // this also adds there changes no answer.
    const double own = centring_.project(along);
    add_scaled(along, (own - mean) / 2, factors);
    scale(along, problem_.options.form.intercept ? -1 / static_cast<double>(size_) : 0);
    for (std::size_t i = 0; i < size_; ++i) {
      const Span row = products.row(i).first(i + 1);
      add_scaled(row, along[i], factors.first(i + 1));
      add_scaled(row, factors[i], Span(along).first(i + 1));
      row[i] += ridge_;
    }
    if (!cholesky(products)) return false;
    for (std::size_t i = 0; i < size_; ++i) {
      if (!(products(i, i) * products(i, i) > floors[i])) return false;
    }
    return true;
  }

  // Records the fit of target k, whose coefficients are in place. `scores` go from A x to the residual of u.
  void record(std::size_t k, ConstSpan u, Span scores) {
    const StandardDesign& design = problem_.design;
    const Span x = fits_.coefficients.row(k);
    const double mean = centring_.apply(scores);
    if (problem_.options.form.intercept)
      x.back() = means_[k] - mean - dot(design.centre, x.first(design.columns));
    step_from(scores, b_.row(k), -1, scores);
    fits_.losses[k] = mean_square(scores);
    add_scaled(scores, -ridge_, u);
  }

  // The factor only proposes. Each residual is that of the rows themselves.
  bool refine(Matrix factor, double least_pivot) {
    if (!factorise(factor, least_pivot)) return false;
    Matrix u = b_, scores(b_.rows(), size_);
    for (std::size_t k = 0; k < u.rows(); ++k) cholesky_solve(factor, u.row(k));
    double previous = 1;
    for (int pass = 0; pass < most_passes; ++pass, previous = fits_.error) {
      Matrix amounts = u;
      for (std::size_t k = 0; k < u.rows(); ++k) centring_.apply_transposed(amounts.row(k));
      rows_.combine_and_score(amounts, fits_.coefficients, scores);
      fits_.error = 0;
      for (std::size_t k = 0; k < u.rows(); ++k) {
        const Span change = scores.row(k);
        record(k, u.row(k), change);
        const double residual = relative(change, b_.row(k));
        cholesky_solve(factor, change);
        fits_.error = std::max({fits_.error, residual, relative(change, u.row(k))});
        add_scaled(u.row(k), 1, change);
      }
      if (fits_.error <= good_error || !(fits_.error < previous / 10)) break;
    }
    return fits_.error <= worst_error;
  }

  bool iterate() {
    const StandardDesign& design = problem_.design;
    const ConstSpan factors = centring_.factors();
    Vector inverses(size_), squares(design.columns), u(size_), scores(size_);
    for (std::size_t i = 0; i < size_; ++i) {
      const double weight = factors[i] * factors[i];
      double sum = 0;
      design.for_each_entry({i, i + 1}, [&](std::size_t, std::size_t j, double x) {
        sum += weight * x * x;
        squares[j] += weight * x * x;
      });
      inverses[i] = sum + ridge_ > 0 ? 1 / (sum + ridge_) : 1;
    }
    // x is off by at most ‖residual‖ / 2√ridge, and no column's deviation is above √(squares / rows).
    const double gain = std::sqrt(max_abs(squares) / ridge_) / 2;
    const double goal = std::clamp(problem_.options.accuracy / gain, good_error / 10, worst_error);
    fits_.method = "cg";
    for (std::size_t k = 0; k < b_.rows(); ++k) {
      const Span x = fits_.coefficients.row(k).first(design.columns);
      if (!conjugate_gradients(b_.row(k), inverses, goal, u, x)) return false;
      copy(scores, u);
      products(scores, x);
      record(k, u, scores);
      fits_.error = std::max(fits_.error, relative(scores, b_.row(k)));
    }
    return fits_.error <= 10 * goal;
  }

  // x <- Bᵀv, and then v <- A x.
  void products(Span v, Span x) {
    centring_.apply_transposed(v);
    rows_.combine(v, x);
    rows_.score(x, v);
  }

  bool conjugate_gradients(ConstSpan b, ConstSpan inverses, double goal, Span u, Span scratch) {
    std::ranges::fill(u, 0.0);
    const double length = norm(b);
    if (length == 0) return true;
    Vector residual(size_), direction(size_), bent(size_);
    add_scaled(residual, 1 / length, b);
    const auto& interrupted = problem_.options.descent.interrupted;
    double previous = infinity, next_digit = 0.1;
    for (std::size_t steps = 0; steps < most_steps_for_a_digit && !(interrupted && interrupted()); ++steps) {
      for (std::size_t i = 0; i < size_; ++i) bent[i] = inverses[i] * residual[i];
      centring_.project(bent);
      const double left = dot(residual, bent);
      step_from(direction, bent, left / std::exchange(previous, left), direction);
      copy(bent, direction);
      products(bent, scratch);
      centring_.apply(bent);
      add_scaled(bent, ridge_, direction);
      const double amount = left / dot(direction, bent);
      add_scaled(u, amount * length, direction);
      add_scaled(residual, -amount, bent);
      const double size = norm(residual);
      if (!(size > goal && size < 1e6)) return size <= goal;
      if (size < next_digit) steps = 0, next_digit = size / 10;
    }
    return false;
  }

  const Problem& problem_;
  WideRows rows_;
  RowCentring centring_;
  std::size_t size_;
  double ridge_;
  Matrix b_;
  Vector means_;
  LinearFits fits_;
};

}  // namespace

std::optional<LinearFits> solve_by_rows(const Problem& problem, MatrixView<const double> targets) {
  return RowEquations(problem, targets).solve();
}

}  // namespace thalweg::glm
