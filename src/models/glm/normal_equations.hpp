#pragma once
#include <optional>
#include <string_view>

#include "models/glm/problem.hpp"

// A linear model with no L1 penalty, for each column of `targets`, in one process. The problem gives the
// design, the weights and the penalty. There is no answer where the equations are too ill-conditioned for a
// sure one, or where a value is not finite.
namespace thalweg::glm {

struct LinearFits {
  Matrix coefficients;  ///< The user's, in a row for each target.
  Vector losses;        ///< Without the penalty.
  Vector start_losses;
  double error = 0;  ///< Relative, and the largest of any target.
  std::string_view method = "cholesky";
};

/// From one factor of the Hessian.
std::optional<LinearFits> solve_by_columns(Problem& problem, MatrixView<const double> targets);

/// With the coefficients as a sum of the rows: from one factor of the rows' products with each other or,
/// for a large sparse design, by conjugate gradients.
std::optional<LinearFits> solve_by_rows(const Problem& problem, MatrixView<const double> targets);

}  // namespace thalweg::glm
