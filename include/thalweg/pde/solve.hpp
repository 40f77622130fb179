#pragma once
#include <optional>
#include <string>
#include <vector>

#include <thalweg/descent/options.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/pde/problem.hpp>
#include <thalweg/pde/solution.hpp>
#include <thalweg/plot/figure.hpp>

namespace thalweg::pde {

struct SolveOptions {
  Options descent;          ///< The method `auto` is `lm`. There are no bounds, and no path is recorded.
  double tolerance = 1e-4;  ///< On the relative residual at fresh points.
};

/// How well one equation or condition holds at fresh points.
struct Residual {
  std::string statement;
  double relative = 0;  ///< Its root mean square, over the size of its terms.
  Vector worst_point;
};

/// `parameters` are those of an inverse problem. All is of the best weights that the run met.
struct SolveResult : Result {
  Solution solution;
  double residual = not_a_number;   ///< The largest of `residuals`.
  std::vector<Residual> residuals;  ///< The equations, then the conditions that are not built in.
  std::optional<double> misfit;     ///< Of the measurements, over the spread of their unknown.
  Vector checked_steps;             ///< The steps after which the residual was measured,
  Vector checked_residuals;         ///< and what it was.
};

/// Trains a network until it meets the equations and conditions. A run that fails is a result, with the
/// reason in its message; only a mistake in the problem or the options throws.
SolveResult solve(const Problem& problem, const SolveOptions& options = {});

/// Each unknown, the residual of the equations, and the loss curve. Of more than two coordinates, the first
/// two are drawn, with the others at the middle of their ranges.
plot::Figure figure_of(const Problem& problem, const SolveResult& result);

}  // namespace thalweg::pde
