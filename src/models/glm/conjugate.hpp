#pragma once
#include "models/glm/diagonal.hpp"

// Conjugate gradients on H x = b, for the Hessian at θ among the coefficients that are not `fixed`. M is the
// `Diagonal`, which preconditions them.
namespace thalweg::glm {

inline constexpr std::size_t most_products = 500;
/// Even a well-conditioned Hessian needs about so many.
inline constexpr double least_products_to_probe = 18;

struct LinearSolve {
  Vector solution;
  bool finished = false;
  std::size_t products = 0;
  double residual = 0;         ///< √(rᵀM⁻¹r)
  double least_curvature = 0;  ///< From a probe: H is at least this times M.
  Vector remainder;            ///< From a probe: b − H x, for the fixed coefficients too.
};

/// Finishes when the residual has shrunk by `tolerance`, or to `noise`, and gives up after `most_products`.
LinearSolve solve_with_hessian(Problem& problem, ConstSpan theta, const Diagonal& diagonal,
                               const Flags& fixed, Vector b, double tolerance, double noise);

/// A random right-hand side that is solved beside b, in the same passes. It has a part along every
/// eigenvector of H, so it cannot be solved without meeting the least curvature, which b may hide. The chance
/// that it has too small a part there, and the bound is wrong, is under one in a million.
struct Probe {
  /// Standard normal, one for each coefficient. Directions that are known to be flat may be taken out.
  Vector draws;
  std::size_t affordable_products;

  Probe(const Problem& problem, double affordable);
};

/// For a sparse design and one output. Finishes when the probe is solved, and the residual is under `enough`
/// times the least curvature. It gives up where H is nearly singular.
LinearSolve solve_with_probe(Problem& problem, ConstSpan theta, const Diagonal& diagonal, const Flags& fixed,
                             Vector b, Probe probe, double enough);

}  // namespace thalweg::glm
