#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {
namespace {

// M P = Q R in place. Row j of `columns` is column j of M, and ends as column j of R over reflector j.
// Eigen's own solves are left alone: each would take longer to compile than the factorisation.
class Householder {
 public:
  Householder() = default;
  explicit Householder(Matrix columns) : columns_(std::move(columns)), order_(columns_.rows()) {
    std::iota(order_.begin(), order_.end(), 0);
    if (columns_.values().empty()) return;
    Eigen::Map<Eigen::MatrixXd> map(columns_.values().data(), static_cast<Eigen::Index>(columns_.columns()),
                                    static_cast<Eigen::Index>(columns_.rows()));
    const Eigen::ColPivHouseholderQR<Eigen::Ref<Eigen::MatrixXd>> qr(map);
    taus_.assign(qr.hCoeffs().data(), qr.hCoeffs().data() + qr.hCoeffs().size());
    std::copy_n(qr.colsPermutation().indices().data(), order_.size(), order_.begin());
  }

  std::size_t rows() const { return columns_.columns(); }
  std::size_t pivots() const { return taus_.size(); }
  double pivot(std::size_t k) const { return std::abs(columns_(k, k)); }
  /// The column of M that stands at place k.
  std::size_t column_at(std::size_t k) const { return order_[k]; }
  ConstSpan top_of(std::size_t k, std::size_t count) const { return columns_.row(k).first(count); }

  void reflect(std::size_t k, Span b) const {
    const ConstSpan v = columns_.row(k).subspan(k + 1);
    const double weight = taus_[k] * (b[k] + dot(v, b.subspan(k + 1)));
    b[k] -= weight;
    add_scaled(b.subspan(k + 1), -weight, v);
  }
  /// b <- R⁻¹ b, on as much of R as b is long.
  void back_substitute(Span b) const {
    for (std::size_t k = b.size(); k-- > 0;) add_scaled(b.first(k), -(b[k] /= columns_(k, k)), top_of(k, k));
  }
  /// b <- R⁻ᵀ b
  void forward_substitute(Span b) const {
    for (std::size_t k = 0; k < b.size(); ++k) b[k] = (b[k] - dot(top_of(k, k), b.first(k))) / columns_(k, k);
  }

 private:
  Matrix columns_;
  Vector taus_;
  std::vector<std::size_t> order_;
};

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
  std::once_flag constraints_factored;
  Householder constraints;
  std::vector<std::size_t> by_length;
  double longest = 0;

  /// The unit column at a place past the rank, in terms of those before the rank. Weights that are mere
  /// rounding go, or they would couple columns of very different units.
  Vector combination(std::size_t place) const {
    const ConstSpan top = qr.top_of(place, rank);
    Vector weights(top.begin(), top.end());
    qr.back_substitute(weights);
    drop_below(weights, tolerance);
    return weights;
  }

  /// Every solution has Gᵀx = basic, where row j of G is column j in terms of the independent unit columns.
  /// The shortest is Q R⁻ᵀ basic for G = QR, which is accurate row by row once the long rows come first.
  void factor_constraints() {
    by_length.resize(lengths.size());
    std::iota(by_length.begin(), by_length.end(), 0);
    std::ranges::stable_sort(by_length, std::greater{},
                             [&](std::size_t k) { return lengths[qr.column_at(k)]; });
    longest = lengths[qr.column_at(by_length[0])];
    Matrix columns(rank, lengths.size());
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      const double length = lengths[qr.column_at(by_length[i])] / longest;
      if (by_length[i] < rank) {
        columns(by_length[i], i) = length;
        continue;
      }
      const Vector weights = combination(by_length[i]);
      for (std::size_t k = 0; k < rank; ++k) columns(k, i) = length * weights[k];
    }
    constraints = Householder(std::move(columns));
  }

  Vector shortest(ConstSpan basic) {
    std::call_once(constraints_factored, [&] { factor_constraints(); });
    Vector sorted(lengths.size()), x(lengths.size());
    for (std::size_t k = 0; k < rank; ++k) sorted[k] = basic[constraints.column_at(k)] / longest;
    constraints.forward_substitute(Span(sorted).first(rank));
    for (std::size_t k = rank; k-- > 0;) constraints.reflect(k, sorted);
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
  for (std::size_t j = 0; j < matrix.columns; ++j) {
    const Span column = columns.row(j);
    for (std::size_t i = 0; i < matrix.rows; ++i) column[i] = matrix(i, j);
    if (const double length = norm(column); length > 0) f.lengths[j] = length;
    for (double& value : column) value /= f.lengths[j];
  }
  f.qr = Householder(std::move(columns));
  while (f.rank < f.qr.pivots() && f.qr.pivot(f.rank) > tolerance) ++f.rank;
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
  f.qr.back_substitute(basic);
  if (f.rank > 0 && f.rank < f.lengths.size()) return factors_->shortest(basic);
  Vector x(f.lengths.size());
  for (std::size_t k = 0; k < f.rank; ++k) x[f.qr.column_at(k)] = basic[k] / f.lengths[f.qr.column_at(k)];
  return x;
}

Vector PivotedQr::solve_transposed(ConstSpan x) const {
  const Factors& f = *factors_;
  Vector u(f.qr.rows());
  for (std::size_t k = 0; k < f.rank; ++k) u[k] = x[f.qr.column_at(k)] / f.lengths[f.qr.column_at(k)];
  f.qr.forward_substitute(Span(u).first(f.rank));
  for (std::size_t k = f.rank; k-- > 0;) f.qr.reflect(k, u);
  return u;
}

std::vector<Dependency> PivotedQr::dependencies() const {
  const Factors& f = *factors_;
  const std::size_t size = f.lengths.size();
  Matrix null(size - f.rank, size);
  for (std::size_t i = 0; i < null.rows(); ++i) {
    const Vector weights = f.combination(f.rank + i);
    for (std::size_t k = 0; k < f.rank; ++k) null(i, f.qr.column_at(k)) = -weights[k];
    null(i, f.qr.column_at(f.rank + i)) = 1;
  }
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
    f.qr.forward_substitute(column);
    f.qr.back_substitute(column);
    const std::size_t i = f.qr.column_at(k);
    for (std::size_t l = 0; l <= k; ++l) {
      const std::size_t j = f.qr.column_at(l);
      inverse(i, j) = inverse(j, i) = column[l] / f.lengths[i] / f.lengths[j];
    }
  }
  return inverse;
}

}  // namespace thalweg
