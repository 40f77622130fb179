#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/models/estimator.hpp>

#include "models/glm/centred_rows.hpp"

namespace thalweg {
namespace {

constexpr std::size_t least_targets = 4;  ///< Of a tall design. Fewer are as quick one by one, with no copy.
constexpr std::size_t largest_factor = 4096;
constexpr double least_pivot = 1e-10;  ///< Squared, over its diagonal entry.
constexpr double tolerance = 1e-7;
constexpr int most_passes = 4;

// Minimises ‖Ax − b‖² + ridge ‖x‖² by iterative refinement, with a row of each matrix for each target.
// Its factor is of AᵀA + ridge I or, if A is wide, of AAᵀ + ridge I, where then x = Aᵀu.
class NormalEquations {
 public:
  NormalEquations(Matrix a, Matrix b, double ridge)
      : a_(std::move(a)),
        b_(std::move(b)),
        ridge_(ridge),
        wide_(a_.rows() <= a_.columns()),
        unknowns_(b_.rows(), std::min(a_.rows(), a_.columns())),
        x_(b_.rows(), a_.columns()),
        residuals_(b_) {}

  /// Returns false if A is too nearly singular. Aᵀ maps `null` to zero, unless that is empty.
  bool factorise(ConstSpan null) {
    const std::size_t size = unknowns_.columns();
    factor_ = Matrix(size, size);
    parallel_gram(factor_.view(), wide_ ? a_.view().transposed() : a_.view());
    // No b has a part along `null`, so curvature that is added there changes no answer.
    double mean = 0;
    for (std::size_t i = 0; i < size; ++i) mean += factor_(i, i) / static_cast<double>(size);
    Vector diagonal(size);
    for (std::size_t i = 0; i < size; ++i) {
      if (wide_ && !null.empty())
        add_scaled(factor_.row(i), null[i] * mean / static_cast<double>(size), null);
      diagonal[i] = factor_(i, i) += ridge_;
    }
    if (!cholesky(factor_)) return false;
    for (std::size_t i = 0; i < size; ++i) {
      if (!(factor_(i, i) * factor_(i, i) > least_pivot * diagonal[i])) return false;
      units_.push_back(std::sqrt(diagonal[i]));
    }
    return true;
  }

  /// Returns the largest relative change of any target's unknowns.
  double refine() {
    Matrix changes = wide_ ? residuals_ : Matrix(x_.rows(), x_.columns());
    if (!wide_) parallel_product(changes.view(), residuals_.view(), a_.view());
    double largest = 0;
    for (std::size_t k = 0; k < changes.rows(); ++k) {
      const Span change = changes.row(k), unknown = unknowns_.row(k);
      add_scaled(change, -ridge_, unknown);
      cholesky_solve(factor_, change);
      add_scaled(unknown, 1, change);
      const double moved = size_of(change);
      largest = std::max(largest, moved == 0             ? 0
                                  : std::isfinite(moved) ? moved / size_of(unknown)
                                                         : infinity);
    }
    wide_ ? parallel_product(x_.view(), unknowns_.view(), a_.view()) : copy(x_.values(), unknowns_.values());
    copy(residuals_.values(), b_.values());
    parallel_product(residuals_.view(), x_.view(), a_.view().transposed(), Write::subtract);
    return largest;
  }

  ConstSpan x(std::size_t target) const { return x_.row(target); }
  double loss(std::size_t target) const { return mean_square(residuals_.row(target)); }
  double start_loss(std::size_t target) const { return mean_square(b_.row(target)); }

 private:
  static double mean_square(ConstSpan values) {
    return dot(values, values) / static_cast<double>(values.size());
  }

  double size_of(ConstSpan unknown) const {
    double sum = 0;
    for (std::size_t i = 0; i < unknown.size(); ++i) sum += std::abs(unknown[i]) * units_[i];
    return sum;
  }

  Matrix a_;
  Matrix b_;
  double ridge_;
  bool wide_;
  Matrix factor_;
  Vector units_;
  Matrix unknowns_;  ///< x or u.
  Matrix x_;
  Matrix residuals_;
};

// Treats the targets as `CentredRows` does the columns, and transposes them.
Matrix centred_targets(MatrixView<const double> targets, ConstSpan factors, bool intercept, Vector& means) {
  Matrix centred(targets.columns, targets.rows);
  means.assign(targets.columns, 0);
  constexpr std::size_t block = 64;
  for (std::size_t first = 0; first < targets.rows; first += block) {
    for (std::size_t k = 0; k < targets.columns; ++k) {
      for (std::size_t i = first; i < std::min(first + block, targets.rows); ++i)
        centred(k, i) = factors[i] * targets(i, k);
    }
  }
  for (std::size_t k = 0; k < targets.columns; ++k) {
    const Span row = centred.row(k);
    if (intercept) means[k] = dot(row, factors) / static_cast<double>(targets.rows);
    add_scaled(row, -means[k], factors);
  }
  return centred;
}

}  // namespace

std::vector<GlmFit> fit_together(const DesignView& design, MatrixView<const double> targets,
                                 ConstSpan weights, const GlmOptions& options) {
  const std::size_t rows = rows_of(design), columns = columns_of(design);
  if (options.form.family != Family::linear || options.l1 != 0 || !(options.l2 >= 0) ||
      options.descent.ranks->count() > 1 || targets.columns < (rows <= columns ? 1 : least_targets) ||
      std::min(rows, columns) > largest_factor) {
    return {};
  }
  const ThreadLimit threads(options.descent.threads);
  const Vector zeros(targets.rows);
  const glm::Problem problem({design, zeros, weights}, options);
  const glm::CentredRows centred(problem);
  if (!centred.may_fill_in()) return {};
  const bool intercept = options.form.intercept;
  Vector means;
  NormalEquations equations(centred.filled_in(),
                            centred_targets(targets, centred.factors(), intercept, means),
                            options.l2 * static_cast<double>(rows));
  if (!equations.factorise(intercept ? centred.factors() : ConstSpan())) return {};
  double change = infinity;
  for (int pass = 0; pass < most_passes && change > tolerance; ++pass) change = equations.refine();
  if (change > tolerance) return {};

  std::vector<GlmFit> fits(targets.columns);
  for (std::size_t k = 0; k < fits.size(); ++k) {
    GlmFit& fit = fits[k];
    const ConstSpan x = equations.x(k);
    fit.outcome = Outcome::converged;
    fit.message = fmt::format("Solved by one factorisation: refining it moved the answer by a relative {}.",
                              rounded(std::max(change, 1e-15), 1));
    fit.method = "cholesky";
    fit.steps = 1;
    fit.parameters.assign(x.begin(), x.end());
    if (intercept) fit.parameters.push_back(means[k] - dot(centred.means(), x));
    fit.start_loss = equations.start_loss(k) + means[k] * means[k];
    fit.metrics.loss = equations.loss(k);
    fit.loss = fit.metrics.loss + options.l2 * dot(x, x);
  }
  return fits;
}

}  // namespace thalweg
