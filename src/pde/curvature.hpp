#pragma once
#include <thalweg/descent/residual_problem.hpp>
#include <thalweg/diagnosis/analysis.hpp>

namespace thalweg::pde {

/// The largest eigenvalue of the Gauss-Newton Hessian 2JᵀJ, and a bound on the smallest. Inverse iteration
/// finds that many orders of magnitude below where a Lanczos run would stop. The gradient is left out.
Analysis curvature_at(ResidualProblem& problem, ConstSpan variables);

}  // namespace thalweg::pde
