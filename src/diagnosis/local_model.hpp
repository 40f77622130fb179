#pragma once
#include "descent/second_derivatives.hpp"

namespace thalweg {

/// The Hessian at a point with the units divided out: A = U H U, for the diagonal U that gives A a unit
/// diagonal.
struct LocalModel {
  LocalModel(SecondDerivatives& second, const Sample& at, Vector sizes_of_parameters);

  /// How many times less the loss curves over the size of parameter i than over that of the stiffest.
  double slackness(std::size_t i) const;

  /// Factors A with `shift` added to its diagonal, and more for very slack parameters, which would
  /// otherwise be sent far away. Returns false unless that is positive definite.
  bool factor(double shift = 0);
  /// v <- H⁻¹ v, after `factor`.
  void solve(Span v) const;
  /// H⁻¹, with as little added to A's diagonal as makes it positive definite. Returns that shift too.
  std::pair<Matrix, double> inverse();

  Vector sizes;
  Vector units;      ///< U
  Matrix scaled;     ///< A; the identity's row for a parameter that a bound holds.
  double asymmetry;  ///< Infinite if the Hessian was not finite; such entries are zero in A.

 private:
  Matrix factor_;
  double tightest_ = infinity;
};

}  // namespace thalweg
