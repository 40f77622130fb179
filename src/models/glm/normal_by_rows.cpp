#include <algorithm>
#include <cmath>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/normal_equations.hpp"
#include "models/glm/row_system.hpp"

namespace thalweg::glm {
namespace {

constexpr double good_error = 1e-10;
constexpr double worst_error = 1e-7;
constexpr int most_passes = 5;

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
        system_(problem),
        size_(problem.design.rows),
        b_(targets.columns, size_),
        means_(targets.columns),
        fits_{Matrix(targets.columns, problem.user_size()), Vector(targets.columns),
              Vector(targets.columns)} {
    for (std::size_t k = 0; k < b_.rows(); ++k) {
      for (std::size_t i = 0; i < size_; ++i) b_(k, i) = targets(i, k);
      means_[k] = system_.centre_targets(b_.row(k));
      fits_.start_losses[k] = mean_square(b_.row(k)) + means_[k] * means_[k];
    }
  }

  std::optional<LinearFits> solve() && {
    // Single precision halves the work of the products, and costs a pass or two more.
    const bool single_pays = size_ > 150 + 8 * b_.rows();
    const bool solved = !system_.rows.is_dense()
                            ? iterate()
                            : (single_pays && refine(system_.rows.gram<float>(), 1e-4)) ||
                                  refine(system_.rows.gram<double>(), 1e-10);
    if (!solved || !all_finite(fits_.losses)) return {};
    return std::move(fits_);
  }

 private:
  // Records the fit of target k, whose coefficients are in place. `scores` go from A x to the residual of u.
  void record(std::size_t k, ConstSpan u, Span scores) {
    const StandardDesign& design = problem_.design;
    const Span x = fits_.coefficients.row(k);
    const double mean = system_.centring.apply(scores);
    if (problem_.options.form.intercept)
      x.back() = means_[k] - mean - dot(design.centre, x.first(design.columns));
    step_from(scores, b_.row(k), -1, scores);
    fits_.losses[k] = mean_square(scores);
    add_scaled(scores, -system_.ridge, u);
  }

  // The factor only proposes. Each residual is that of the rows themselves.
  bool refine(Matrix factor, double least_pivot) {
    if (!system_.factorise(factor, least_pivot)) return false;
    Matrix u = b_, scores(b_.rows(), size_);
    for (std::size_t k = 0; k < u.rows(); ++k) cholesky_solve(factor, u.row(k));
    double previous = 1;
    for (int pass = 0; pass < most_passes; ++pass, previous = fits_.error) {
      Matrix amounts = u;
      for (std::size_t k = 0; k < u.rows(); ++k) system_.centring.apply_transposed(amounts.row(k));
      system_.rows.combine_and_score(amounts, fits_.coefficients, scores);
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
    const ConstSpan factors = system_.centring.factors();
    Vector squares(design.columns), u(size_), scores(size_);
    design.for_each_entry({0, size_}, [&](std::size_t i, std::size_t j, double x) {
      squares[j] += factors[i] * factors[i] * x * x;
    });
    // x is off by at most ‖residual‖ / 2√ridge, and no column's deviation is above √(squares / rows).
    const double gain = std::sqrt(max_abs(squares) / system_.ridge) / 2;
    const double goal = std::clamp(problem_.options.accuracy / gain, good_error / 10, worst_error);
    fits_.method = "cg";
    for (std::size_t k = 0; k < b_.rows(); ++k) {
      const Span x = fits_.coefficients.row(k).first(design.columns);
      if (!system_.iterate(b_.row(k), goal, u)) return false;
      copy(scores, u);
      system_.products(scores, x);
      record(k, u, scores);
      fits_.error = std::max(fits_.error, relative(scores, b_.row(k)));
    }
    return fits_.error <= 10 * goal;
  }

  const Problem& problem_;
  RowSystem system_;
  std::size_t size_;
  Matrix b_;
  Vector means_;
  LinearFits fits_;
};

}  // namespace

std::optional<LinearFits> solve_by_rows(const Problem& problem, MatrixView<const double> targets) {
  return RowEquations(problem, targets).solve();
}

}  // namespace thalweg::glm
