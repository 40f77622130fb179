#pragma once
#include <optional>
#include <string_view>

#include "models/glm/problem.hpp"

// A linear model with no L1 penalty, for each column of `targets`, in one process. The problem gives the
// design, the weights, the penalty and the first target. There is no answer where the equations are too
// ill-conditioned for a sure one, or where a value is not finite.
namespace thalweg::glm {

struct LinearFits {
  Matrix coefficients;  ///< The user's, in a row for each target.
  Vector losses;        ///< Without the penalty.
  Vector start_losses;
  double error = 0;  ///< Relative, and the largest of any target.
  std::string_view method = "cholesky";
  bool probed = false;  ///< `error` is that of a `check_by_probe`.
};

/// From one factor of the Hessian. Of several fits it finds the shortest.
std::optional<LinearFits> solve_by_columns(Problem& problem, MatrixView<const double> targets);

/// For the problem's own targets, a sparse design and no penalty, by conjugate gradients with a `Probe`.
/// There is no answer either if a factor would cost less, or if columns depend on each other in any way but
/// by `OneHotShifts`. The coefficients are the shortest.
std::optional<LinearFits> solve_by_products(Problem& problem);

/// With the coefficients as a sum of the rows: from one factor of the rows' products with each other or,
/// for a large sparse design, by conjugate gradients.
std::optional<LinearFits> solve_by_rows(const Problem& problem, MatrixView<const double> targets);

/// The user's coefficients at the minimum under an L2 penalty, with none negative but the intercept, for the
/// problem's own targets. They are unchecked, and empty if the steps do not arrive.
Vector positive_by_rows(const Problem& problem);

}  // namespace thalweg::glm
