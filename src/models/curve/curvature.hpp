#pragma once
#include <cstddef>
#include <optional>
#include <vector>

#include <thalweg/base/matrix.hpp>

namespace thalweg::curve {

using Indices = std::vector<std::size_t>;

/// The Cholesky factor, if there is one, with a unit entry for each column of J that is zero.
std::optional<Matrix> factor_of(Matrix gram);
/// The least share of a squared column that those before it do not explain.
double independence(const Matrix& gram);

/// Σ r∇²r, the term of the Hessian that JᵀJ lacks, as differences found it.
struct Curvature {
  Matrix sums;
  Matrix errors;  ///< The most that each may be off.

  void set(std::size_t j, std::size_t k, double sum, double error);
  /// Whether JᵀJ + Σ r∇²r is positive definite among these parameters, even with each entry's error taken off
  /// the diagonal.
  bool surely_curves_up(const Matrix& gram, const Indices& among) const;
};

/// A guess at Σ r∇²r for Newton's steps, which large residuals need. It is learnt from the steps themselves
/// (Dennis, Gay and Welsch, 1981), and used only while it foretells them.
class CurvatureGuess {
 public:
  void forget() { *this = {}; }
  void adopt(const Matrix& sums);
  /// Over the `move`, Jᵀr changed by `change` for the same r.
  void learn(ConstSpan move, ConstSpan change, const Matrix& gram);
  /// Unless the sum would not curve up.
  void add_to(Matrix& gram) const;

 private:
  Matrix sums_;
  bool trusted_ = false;
};

}  // namespace thalweg::curve
