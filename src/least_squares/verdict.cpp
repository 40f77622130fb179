#include "least_squares/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::least_squares {
namespace {

std::string success(const Solution& solution, const Finding& found, const System& system) {
  std::string text = fmt::format("Converged after {}: the relative error in x is estimated at {}.",
                                 counted(solution.steps, "step"), rounded(solution.error, 1));
  const char* which = found.shortest ? "this is the shortest"
                                     : "this one is not the shortest, which the default method finds";
  if (found.rank && *found.rank < system.columns()) {
    text += fmt::format(" A has rank {} with {}, so many x fit equally well; {}.", *found.rank,
                        counted(system.columns(), "column"), which);
  } else if (!found.shortest || (found.deficient && system.damping() == 0)) {
    text += fmt::format(" To within rounding A is rank-deficient, so many x fit equally well; {}.", which);
  } else if (!found.rank && system.damping() == 0) {
    text += " If several x fit equally well, this is the shortest.";
  }
  if (!found.probed) text += " The check covers the directions that b excites above rounding.";
  return text;
}

std::string shortfall(const Finding& found) {
  if (!std::isfinite(found.error)) return " The error in x is not known.";
  if (found.error >= 1) return " x is still far from the solution.";
  return fmt::format(" The relative error in x is about {}.", rounded(found.error, 1));
}

std::string failure(const Solution& solution, const Finding& found) {
  const std::string condition = rounded(solution.condition_number, 2);
  switch (found.kind) {
    case Finding::Kind::judged:
      return fmt::format(
          "Stalled at the limit of double precision: the condition number is about {}, and rounding "
          "alone may change x by {} of its size. Damp the system with l2, or drop columns that nearly "
          "repeat others.",
          condition, found.error < 1 ? rounded(found.error, 1) : "all");
    case Finding::Kind::not_shortest:
      return "Stalled: x fits as well as any, but A is rank-deficient and its columns differ too much in "
             "scale to reach the shortest solution. Bring the columns to like units, or damp the system "
             "with l2.";
    case Finding::Kind::unfinished:
      break;
  }
  std::string text = solution.message + shortfall(found);
  if (!std::isnan(solution.condition_number))
    text += fmt::format(" The condition number is {} or more.", condition);
  return text + (found.advice.empty() ? "" : " " + found.advice);
}

// The Hessian of the loss is 2 (AᵀA + λ²) / m.
Analysis diagnosis_at(ConstSpan x, const Spectrum& spectrum, System& system) {
  Residual residual;
  system.residual(residual, x);
  Analysis analysis{.loss = system.loss(residual.norm), .exact = true, .products = system.passes()};
  analysis.gradient.assign(residual.gradient().begin(), residual.gradient().end());
  scale(analysis.gradient, system.gradient_factor() * residual.unit);
  if (spectrum.largest == 0) return analysis;
  const double low = system.gradient_factor() * spectrum.smallest * spectrum.smallest;
  const double high = system.gradient_factor() * spectrum.largest * spectrum.largest;
  analysis.curvature = {low, high, true, high / low, 2 / high, 2 / (low + high)};
  analysis.message =
      fmt::format("The curvature of the loss runs from {} or less to about {}.", rounded(low), rounded(high));
  return analysis;
}

}  // namespace

void pronounce(Solution& solution, const Finding& found, System& system) {
  if (found.spectrum.largest > 0) solution.condition_number = found.spectrum.condition();
  if (std::isfinite(found.error)) solution.error = std::max(found.error, epsilon);
  if (system.damping() == 0) solution.rank = found.rank;  // Else it is that of A with the damping under it.
  if (solution.outcome == Outcome::diverged || solution.outcome == Outcome::invalid_start) return;
  if (found.converged()) {
    solution.outcome = Outcome::converged;
    solution.message = success(solution, found, system);
    solution.diagnosis.reset();
    return;
  }
  const bool stopped = solution.stopped_by != StoppedBy::automatic;
  solution.outcome = stopped ? Outcome::stopped : Outcome::stalled;
  solution.message = stopped ? solution.message + shortfall(found) : failure(solution, found);
  if (!solution.diagnosis) solution.diagnosis = diagnosis_at(solution.parameters, found.spectrum, system);
}

}  // namespace thalweg::least_squares
