#pragma once
#include "models/glm/conjugate.hpp"
#include "models/glm/factor.hpp"

namespace thalweg::glm {

/// How near a point is to the minimum.
struct Check {
  static constexpr double tolerance = 1e-6;

  enum class Basis {
    hessian,   ///< A bound, from a factored lower bound on the Hessian.
    penalty,   ///< A bound, from the curvature that the L2 penalty gives every direction.
    probe,     ///< A bound, from the least curvature that a `Probe` has met.
    estimate,  ///< The Newton step, by conjugate gradients.
    exact,     ///< The residuals, which are next to nothing. `error` is theirs.
  };

  /// The largest error of a coefficient, over the largest of three: its own size, the size at which its
  /// column moves the score by one unit, and its standard error.
  double error = infinity;
  Basis basis = Basis::hessian;
  std::size_t products = 0;  ///< Spent on an estimate.
  bool blunt = false;        ///< The Hessian was too stale, or too near to singular, to tell.
  bool runaway = false;      ///< The Newton step is long enough that there may be no minimum at all.
  Indices open;              ///< Coefficients under an L1 penalty that others could stand in for.

  bool passed() const { return error <= tolerance; }
};

/// Where a Hessian came from. That of all the rows is at least it divided by `stride`.
struct Origin {
  Likelihood& rows;
  double stride;
  ConstSpan theta;
};

/// `slope` is the point's `steepest_slope`.
Check check_by_factor(Problem& problem, const Iterate& point, ConstSpan slope, Factor& factor,
                      const Origin& origin);
/// Needs an L2 penalty.
Check check_by_penalty(Problem& problem, const Iterate& point, ConstSpan slope, const Diagonal& diagonal);
/// `step` is a finished `solve_with_probe` for the slope. In plain least squares its solution may be empty,
/// if `residual` is the slope's.
Check check_by_probe(Problem& problem, const Iterate& point, const LinearSolve& step,
                     const Diagonal& diagonal);
Check check_by_estimate(Problem& problem, const Iterate& point, ConstSpan slope, const Diagonal& diagonal,
                        const Flags& fixed);

}  // namespace thalweg::glm
