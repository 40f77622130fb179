#pragma once
#include <cstddef>
#include <memory>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/base/ranks.hpp>

// Least squares by orthogonal factors, which do not square the condition number.
namespace thalweg {

/// The triangle R of A = QR, built from blocks of rows, so that A is never held whole: RᵀR = AᵀA.
/// To minimise ‖Ax − b‖, give b as one more column, and then:
///
///     Vector x = PivotedQr(factor.leading()).solve(factor.right_side());
class TriangularFactor {
 public:
  /// Of no rows yet. `columns` counts the right sides too. Only this allocates.
  explicit TriangularFactor(std::size_t columns, std::size_t sides = 1);

  void clear();
  /// Folds in any number of rows, in any layout; 128 or more at a time is fastest. `last_column`, if
  /// given, is the column that `rows` lacks. Row i is first multiplied by `row_factors[i]`, if given.
  void add_rows(MatrixView<const double> rows, ConstSpan last_column = {}, ConstSpan row_factors = {});
  void add_rows(MatrixView<const float> rows, ConstSpan last_column = {}, ConstSpan row_factors = {});
  void add_rows_and_sides(MatrixView<const double> rows, MatrixView<const double> sides);
  /// Folds in the row `diagonal[j]` eⱼ for each j, which adds Σ (diagonal[j] xⱼ)² to the loss.
  void add_diagonal(ConstSpan diagonal);
  /// Folds in the rows that another thread has seen.
  void merge(const TriangularFactor& other) { add_rows(other.triangle_.view()); }
  /// Folds in the rows of all other ranks, and leaves the same bits on each.
  void merge(const Ranks& ranks);

  /// Zero under the diagonal, which may have either sign. Each side after the first adds a column, but no
  /// row.
  const Matrix& triangle() const { return triangle_; }
  /// The triangle without its last row and the sides: the R of A, where the rows were those of [A b].
  MatrixView<const double> leading() const;
  /// The last column without its last entry: Qᵀb.
  Vector right_side() const;
  /// The magnitude of the last entry: min ‖Ax − b‖, if A has full rank.
  double residual_norm() const;

 private:
  Matrix triangle_;
  Vector block_;
};

/// A column that is a combination of earlier ones: column = Σ weights[k] · column on[k].
struct Dependency {
  std::size_t column = 0;
  std::vector<std::size_t> on;  ///< Rising, and none is itself dependent. Empty for a column of zeros.
  Vector weights;
};

/// Rank-revealing QR of a finite matrix of any shape. Columns are first brought to unit length, so the
/// rank does not depend on their units.
class PivotedQr {
 public:
  /// Above the rounding that folding many millions of rows leaves.
  static constexpr double default_tolerance = 1e-12;

  /// Copies the matrix. A unit column within `tolerance` of the span of others counts as dependent.
  explicit PivotedQr(MatrixView<const double> matrix, double tolerance = default_tolerance);
  PivotedQr(PivotedQr&&) noexcept;
  PivotedQr& operator=(PivotedQr&&) noexcept;
  ~PivotedQr();

  std::size_t rank() const;
  /// Largest pivot over the smallest that counts: roughly the condition number with unit columns.
  double pivot_ratio() const;

  /// The x that minimises ‖Ax − b‖; of several, the shortest in the matrix's own units.
  Vector solve(ConstSpan b) const;
  /// The shortest u with Aᵀu = x, for an x that is a combination of the rows.
  Vector solve_transposed(ConstSpan x) const;

  /// One for each column past the rank, rising. Of columns that depend on each other, the last is named.
  std::vector<Dependency> dependencies() const;

  /// (AᵀA)⁻¹. Short of full rank it is a generalised inverse, whose entries hold for the columns that
  /// take part in no dependency.
  Matrix inverse_gram() const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace thalweg
