#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/copy_matrix.hpp"
#include "kernels/householder.hpp"
#include "kernels/triangles.hpp"

namespace thalweg {
namespace {

void drop_below(Span values, double floor) {
  for (double& value : values)
    if (std::abs(value) <= floor) value = 0;
}

// Gauss-Jordan elimination from the last column back, which leaves each null vector ending in a 1 at a
// column where all the others are 0. Returns those columns, one for each row.
std::vector<std::size_t> reduce_from_the_right(Matrix& null, double noise) {
  std::vector<std::size_t> ends;
  for (std::size_t j = null.columns(); j-- > 0 && ends.size() < null.rows();) {
    const std::size_t next = ends.size();
    std::size_t best = next;
    for (std::size_t i = next; i < null.rows(); ++i)
      if (std::abs(null(i, j)) > std::abs(null(best, j))) best = i;
    // A column with so slight a part would leave the columns that stay all but dependent.
    if (std::abs(null(best, j)) <= std::sqrt(noise)) continue;
    if (best != next) std::ranges::swap_ranges(null.row(best), null.row(next));
    scale(null.row(next), 1 / null(next, j));
    for (std::size_t i = 0; i < null.rows(); ++i)
      if (i != next && null(i, j) != 0) add_scaled(null.row(i), -null(i, j), null.row(next));
    ends.push_back(j);
  }
  return ends;
}

}  // namespace

struct PivotedQr::Factors {
  Householder qr;
  Vector lengths;  ///< Of the columns; 1 for a column of zeros.
  std::size_t rank = 0;
  double tolerance = 0;

  // Made when the shortest of several solutions is first asked for.
  std::once_flag factored_again;
  Householder null_space;
  Householder constraints;
  std::vector<std::size_t> by_length;
  double longest = 0;

  /// A row for each unit column past the rank, in terms of those before the rank. Weights that are mere
  /// rounding go, or they would couple columns of very different units.
  Matrix combinations() const {
    Matrix weights(lengths.size() - rank, rank);
    for (std::size_t i = 0; i < weights.rows(); ++i)
      for (std::size_t k = 0; k < rank; ++k) weights(i, k) = qr.triangle()(k, rank + i);
    if (rank > 0) solve_triangle(Half::upper, qr.triangle(), weights.view());
    drop_below(weights.values(), tolerance);
    return weights;
  }

  /// A row for each direction that the unit columns ignore.
  Matrix null_vectors() const {
    const Matrix weights = combinations();
    Matrix null(weights.rows(), lengths.size());
    for (std::size_t i = 0; i < null.rows(); ++i) {
      for (std::size_t k = 0; k < rank; ++k) null(i, qr.column_at(k)) = -weights(i, k);
      null(i, qr.column_at(rank + i)) = 1;
    }
    return null;
  }

  /// Takes the null space out of a solution. Columns in mixed units would lose digits this way.
  void shorten(Span x) {
    std::call_once(factored_again, [&] {
      Matrix null = null_vectors();
      for (std::size_t i = 0; i < null.rows(); ++i)
        for (std::size_t j = 0; j < x.size(); ++j) null(i, j) *= lengths[0] / lengths[j];
      null_space = Householder(std::move(null), -infinity);
    });
    for (std::size_t k = 0; k < null_space.pivots(); ++k) null_space.reflect(k, x);
    std::ranges::fill(x.first(null_space.pivots()), 0.0);
    for (std::size_t k = null_space.pivots(); k-- > 0;) null_space.reflect(k, x);
  }

  /// Whether that is accurate, and saves much against factoring the constraints.
  bool few_null_directions_in_like_units() const {
    const auto [least, most] = std::ranges::minmax(lengths);
    return rank > 64 && 2 * rank >= lengths.size() && most <= 8 * least;
  }

  /// Every solution has Gᵀx = basic, where row j of G is column j in terms of the independent unit columns.
  /// The shortest is Q R⁻ᵀ basic for G = QR, which is accurate row by row once the long rows come first.
  void factor_constraints() {
    by_length.resize(lengths.size());
    std::iota(by_length.begin(), by_length.end(), 0);
    std::ranges::stable_sort(by_length, std::greater{},
                             [&](std::size_t k) { return lengths[qr.column_at(k)]; });
    longest = lengths[qr.column_at(by_length[0])];
    const Matrix weights = combinations();
    Matrix columns(rank, lengths.size());
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      const double length = lengths[qr.column_at(by_length[i])] / longest;
      if (by_length[i] < rank) {
        columns(by_length[i], i) = length;
        continue;
      }
      for (std::size_t k = 0; k < rank; ++k) columns(k, i) = length * weights(by_length[i] - rank, k);
    }
    constraints = Householder(std::move(columns), -infinity);
  }

  Vector shortest(ConstSpan basic) {
    std::call_once(factored_again, [&] { factor_constraints(); });
    Vector sorted(lengths.size()), x(lengths.size());
    for (std::size_t k = 0; k < rank; ++k) sorted[k] = basic[constraints.column_at(k)] / longest;
    solve_triangle(Half::lower, constraints.triangle().transposed(), Span(sorted).first(rank));
    for (std::size_t k = constraints.pivots(); k-- > 0;) constraints.reflect(k, sorted);
    for (std::size_t i = 0; i < x.size(); ++i) x[qr.column_at(by_length[i])] = sorted[i];
    return x;
  }
};

PivotedQr::PivotedQr(MatrixView<const double> matrix, double tolerance)
    : factors_(std::make_unique<Factors>()) {
  Factors& f = *factors_;
  f.tolerance = tolerance;
  f.lengths.assign(matrix.columns, 1.0);
  Matrix columns(matrix.columns, matrix.rows);
  copy_matrix(columns.view(), matrix.transposed());
  for (std::size_t j = 0; j < matrix.columns; ++j) {
    const Span column = columns.row(j);
    if (const double length = norm(column); length > 0) f.lengths[j] = length;
    for (double& value : column) value /= f.lengths[j];
  }
  f.qr = Householder(std::move(columns), tolerance);
  f.rank = f.qr.pivots();
}

PivotedQr::PivotedQr(PivotedQr&&) noexcept = default;
PivotedQr& PivotedQr::operator=(PivotedQr&&) noexcept = default;
PivotedQr::~PivotedQr() = default;

std::size_t PivotedQr::rank() const { return factors_->rank; }

double PivotedQr::pivot_ratio() const {
  return rank() == 0 ? 1 : factors_->qr.pivot(0) / factors_->qr.pivot(rank() - 1);
}

Vector PivotedQr::solve(ConstSpan b) const {
  const Factors& f = *factors_;
  Vector basic(b.begin(), b.end());
  for (std::size_t k = 0; k < f.rank; ++k) f.qr.reflect(k, basic);
  basic.resize(f.rank);
  solve_triangle(Half::upper, f.qr.triangle(), basic);
  const bool many = f.rank > 0 && f.rank < f.lengths.size();
  if (many && !f.few_null_directions_in_like_units()) return factors_->shortest(basic);
  Vector x(f.lengths.size());
  for (std::size_t k = 0; k < f.rank; ++k) x[f.qr.column_at(k)] = basic[k] / f.lengths[f.qr.column_at(k)];
  if (many) factors_->shorten(x);
  return x;
}

Vector PivotedQr::solve_transposed(ConstSpan x) const {
  const Factors& f = *factors_;
  Vector u(f.qr.rows());
  for (std::size_t k = 0; k < f.rank; ++k) u[k] = x[f.qr.column_at(k)] / f.lengths[f.qr.column_at(k)];
  solve_triangle(Half::lower, f.qr.triangle().transposed(), Span(u).first(f.rank));
  for (std::size_t k = f.rank; k-- > 0;) f.qr.reflect(k, u);
  return u;
}

std::vector<Dependency> PivotedQr::dependencies() const {
  const Factors& f = *factors_;
  const std::size_t size = f.lengths.size();
  Matrix null = f.null_vectors();
  const double noise = std::min(1e-6, std::max(f.tolerance, epsilon) * pivot_ratio());
  const std::vector<std::size_t> ends = reduce_from_the_right(null, noise);
  std::vector<Dependency> found;
  for (std::size_t i = ends.size(); i-- > 0;) {
    Dependency& dependency = found.emplace_back(Dependency{.column = ends[i]});
    drop_below(null.row(i), noise * max_abs(null.row(i)));
    for (std::size_t j = 0; j < size; ++j) {
      if (j == ends[i] || null(i, j) == 0) continue;
      dependency.on.push_back(j);
      dependency.weights.push_back(-null(i, j) * f.lengths[ends[i]] / f.lengths[j]);
    }
  }
  return found;
}

Matrix PivotedQr::inverse_gram() const {
  const Factors& f = *factors_;
  Matrix inverse(f.lengths.size(), f.lengths.size());
  Vector column(f.rank);
  for (std::size_t k = 0; k < f.rank; ++k) {
    std::ranges::fill(column, 0.0);
    column[k] = 1;
    solve_triangle(Half::lower, f.qr.triangle().transposed(), column);
    solve_triangle(Half::upper, f.qr.triangle(), column);
    const std::size_t i = f.qr.column_at(k);
    for (std::size_t l = 0; l <= k; ++l) {
      const std::size_t j = f.qr.column_at(l);
      inverse(i, j) = inverse(j, i) = column[l] / f.lengths[i] / f.lengths[j];
    }
  }
  return inverse;
}

}  // namespace thalweg
