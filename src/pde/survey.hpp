#pragma once
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "pde/density.hpp"
#include "pde/pass.hpp"
#include "pde/timeline.hpp"

namespace thalweg::pde {

/// What fresh points say of one constraint. All means are root mean squares over its part of the domain.
struct Finding {
  double residual = 0;
  double mean_residual = 0;  ///< With its sign.
  double terms = 0;
  double rates = 0;  ///< The part of the terms that the derivatives of order 1 and up account for.
  Vector slopes;     ///< Of the residual, by each of the constraint's derivatives.
  double size = 1;   ///< What the residual is measured against.
  Point worst_point{};
  Timeline timeline;

  double relative() const {
    return residual == 0 ? 0 : std::isfinite(residual / size) ? residual / size : infinity;
  }
};

struct Survey {
  std::vector<Finding> findings;  ///< For each constraint.
  Vector magnitudes;              ///< The root mean square of each unknown.
  Vector spreads;                 ///< Their standard deviations, but not near zero.
  double residual = 0;            ///< The largest relative one of an equation or a condition.
  std::size_t worst = 0;          ///< The constraint that has it.
  std::optional<double> misfit;   ///< The same for measurements.
};

/// The size of a derivative of a function that changes by 1 across the domain.
double unit_derivative(const Problem& problem, const Orders& orders);

/// What one block adds to a survey. Its weights are volumes.
struct Tally {
  Row residuals;
  Row terms;
  Vector slope_squares;
  double rate_squares = 0;
  Vector sums;  // Of each unknown.
  Vector squares;
};

Tally tally_of(const Pass::Details& details, const Block& block, const Constraint& constraint);
/// From all the blocks of one constraint.
Finding finding_of(std::span<const Block> blocks, std::span<const Tally> tallies);
void set_needs(std::vector<Draw>& draws, std::span<const Tally> tallies);
/// Fills in the sizes, and all but the findings. The unknowns are measured at the first equation's points.
void conclude(Survey& survey, const System& system, ConstSpan first_scales,
              std::span<const Tally> first_equation);

}  // namespace thalweg::pde
