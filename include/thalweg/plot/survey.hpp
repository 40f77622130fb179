#pragma once
#include <optional>
#include <vector>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/plot/landscape.hpp>

// What a map shows of a loss before any run: its bottom, and where to look.
namespace thalweg::plot {

/// The checked minimum that a descent from `point` finds within `seconds`, or a kink with nothing lower near
/// it.
std::optional<Vector> bottom_from(const Objective& objective, ConstSpan point, double seconds);

/// The curvatures and their directions. Empty where the loss or a derivative is not finite.
Eigenpairs curvature_at(const Objective& objective, ConstSpan point);

struct Survey {
  Vector start;
  std::optional<Vector> minimum;
  /// Rates are judged by the curvature at the minimum, unless that of the start is a better guide.
  bool judged_at_minimum = false;
  Eigenpairs curvature;
  double length = 1;  ///< Of the way down: the distance to the minimum, or a guess at it.

  const Vector& centre() const { return minimum ? *minimum : start; }
};

Survey survey_of(const Objective& objective, ConstSpan start, double seconds);

/// The plane through `point` along the gentlest direction (x) and the stiffest (y). Throws an Error if the
/// curvature there is not finite.
Plane plane_of_curvature(const Objective& objective, ConstSpan point);

/// A view of the start and of the ground around the minimum. For one parameter, y is the loss.
View opening_view(const Objective& objective, const Survey& survey, const Plane& plane);

/// The checked minima near the lowest dips of a field, for a loss of two parameters.
std::vector<Vector> minima_of(const Objective& objective, const Plane& plane, const Field& field,
                              double seconds);

}  // namespace thalweg::plot
