#pragma once
#include "models/glm/wide_rows.hpp"

namespace thalweg::glm {

/// In the terms of wide_rows.hpp, with B = P F A and b = P F y, the x that minimises ‖Bx − b‖² + ridge ‖x‖²
/// is Bᵀu, where (BBᵀ + ridge I) u = b. These are the ways to solve that system.
class RowSystem {
 public:
  explicit RowSystem(const Problem& problem);

  /// From y to b. Returns the mean of y.
  double centre_targets(Span y) const;
  /// From AAᵀ to the factor. Returns false if a pivot's square is under this share of its entry of F AAᵀ F.
  bool factorise(Matrix& products, double least_pivot) const;
  /// By conjugate gradients, to a relative residual of `goal`. Returns false if they crawl.
  bool iterate(ConstSpan b, double goal, Span u);
  /// x <- Bᵀv, and then v <- A x.
  void products(Span v, Span x);

  WideRows rows;
  RowCentring centring;
  double ridge;
  /// For each column, 1 if `iterate` and `products` count it and else 0. Empty if all count.
  Vector in_use;

 private:
  Vector inverse_diagonal() const;

  const Problem& problem_;
  std::size_t size_;
};

}  // namespace thalweg::glm
