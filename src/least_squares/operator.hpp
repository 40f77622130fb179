#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>

#include <thalweg/base/parallel.hpp>
#include <thalweg/least_squares/solve.hpp>

namespace thalweg::least_squares {

/// What one look at a matrix shows. Work is counted in the time that a pass spends on one sparse entry,
/// which is about a nanosecond.
struct Survey {
  Vector squares;        ///< Σ a² for each column.
  Vector magnitudes;     ///< Roughly the lengths, which stand in where the squares overflow or vanish.
  Vector side_sums;      ///< Aᵀb, which spares a run from zero its first pass.
  std::size_t band = 0;  ///< The most columns that a row spans.
  double pass_work = 0;
  double gram_work = 0;
  bool has_second_lane = false;
  bool looks_ahead = false;    ///< Whether `pass_ahead` saves a trip through the matrix.
  bool rows_in_place = false;  ///< Whether `rows_of` needs no buffer.
  bool stored = true;          ///< False for functions: the sums are estimates, and there is no Gram matrix.
};

/// The rows of A that this process holds.
class Operator {
 public:
  virtual ~Operator() = default;

  /// Call it first. Throws an Error if the matrix is malformed.
  virtual Survey survey(ConstSpan b) = 0;
  /// u <- A v + keep u, and then v <- Aᵀu, reading each row once. Returns ‖u‖².
  virtual double pass(Span v, double keep, Span u) = 0;
  /// The same, and also z <- AᵀA z. Only if the survey says `has_second_lane`.
  virtual double double_pass(Span v, double keep, Span u, Span /*z*/) { return pass(v, keep, u); }
  /// For a matrix that is read by columns, and only if the survey says `looks_ahead`: u <- A v + keep u, and
  /// then v <- Aᵀu − weight ‖u‖² v, whose product with A it finds on the same trip. `multiple`, unless it is
  /// 0, says that v is so many times what the last call left. Returns ‖u‖².
  virtual double pass_ahead(Span /*v*/, double /*multiple*/, double /*keep*/, Span /*u*/, double /*weight*/) {
    return not_a_number;
  }
  /// In place, or in the buffer. A stored matrix may be asked from any thread.
  virtual MatrixView<const double> rows_of(Range rows, Vector& buffer) = 0;
  /// Adds AᵀA to the entries of `out` that lie in the band, on or under the diagonal.
  virtual void add_gram(MatrixView<double> /*out*/) {}
};

std::unique_ptr<Operator> make_operator(const SparseView& matrix);
std::unique_ptr<Operator> make_operator(const MatrixView<const double>& matrix);
std::unique_ptr<Operator> make_operator(const MatrixView<const float>& matrix);
/// Borrows the functions.
std::unique_ptr<Operator> make_operator(const LinearFunctions& functions);

}  // namespace thalweg::least_squares
