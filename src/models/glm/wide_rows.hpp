#pragma once
#include <optional>

#include <thalweg/kernels/matrix_product.hpp>

#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// The matrix A of a design's rows, less their rough centres and in the user's units. With more columns than
/// rows, an L2 penalty makes the coefficients a sum of rows, x = Aᵀu, so a fit needs little but AAᵀ.
class WideRows {
 public:
  /// Borrows the design, and copies it only if it is sparse and small, or has no stride of 1.
  explicit WideRows(const StandardDesign& design);

  /// False for a sparse design that is not small.
  static bool may_be_dense(const StandardDesign& design);
  bool is_dense() const { return dense_.has_value(); }
  Matrix filled_in() const;

  /// x <- Aᵀu
  void combine(ConstSpan u, Span x);
  /// scores <- A x
  void score(ConstSpan x, Span scores) const;

  // The rest needs `is_dense`.

  /// The lower triangle of AAᵀ, worked out in the precision of T.
  template <class T>
  Matrix gram() const;
  /// Adds these columns' part of that triangle to `products`, or subtracts it.
  void update_gram(Matrix& products, std::span<const std::size_t> columns, Write write) const;
  /// `combine` and then `score` for each row of u, in one pass. `scores` may be empty.
  void combine_and_score(const Matrix& u, Matrix& x, Matrix& scores) const;

 private:
  template <class T, class Use>
  void for_each_panel(Range columns, double factor, const Use& use) const;
  std::size_t parts_for_entries() const;
  DenseBlock dense_rows(Range rows) const;

  const StandardDesign& design_;
  Matrix copy_;
  std::optional<DenseBlock> dense_;
  Vector centre_;  ///< Of `dense_`.
  std::vector<Vector> sums_;
};

/// Takes the weights and the intercept out of a linear model. F is the diagonal matrix of the roots of the
/// weights over their mean, and P takes away the part along those roots if there is an intercept.
class RowCentring {
 public:
  explicit RowCentring(const Problem& problem);

  ConstSpan factors() const { return factors_; }
  /// v <- P v. Returns the multiple of the factors that it took away.
  double project(Span v) const;
  /// v <- P F v. Returns the weighted mean that it took away.
  double apply(Span v) const;
  /// v <- F P v
  void apply_transposed(Span v) const;

 private:
  Vector factors_;
  bool intercept_;
};

}  // namespace thalweg::glm
