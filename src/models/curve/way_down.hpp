#pragma once
#include "models/curve/check.hpp"

namespace thalweg::curve {

/// The linear model of a fit at a point, and how far it can be trusted.
struct Footing {
  ConstSpan x;
  Matrix gram;
  Vector slope;
  double loss = 0;
  double rounding = 0;   ///< Of the residuals, in norm.
  double noise = 0;      ///< A change of the loss that rounding could explain.
  double condition = 1;  ///< Of the basic columns at unit length, roughly.
};

/// Σ length·weights[k]·axis k, over all `size` parameters.
Vector move_along(const Finding& found, ConstSpan weights, double length, std::size_t size);

/// Whether the true Hessian, with the term Σ r∇²r that JᵀJ lacks, leads from a level point to a lower one.
/// It needs the axes of `found`, and sets its `lower_point` and `directions_searched`.
bool finds_way_down(RowResiduals& problem, const Bounds& bounds, const Footing& here, Finding& found);

/// Differences cannot tell a dependent column from one that is nearly so. This tries steps that take the
/// second view. If they lead lower, it sets the `lower_point` of `found`, and the problem keeps that view.
bool falls_where_columns_seem_dependent(RowResiduals& problem, const Bounds& bounds, const Footing& here,
                                        Finding& found);

/// Columns that do one job stand far apart from the others in their pivots. Where the pivots fade gradually
/// into rounding, as for powers of a calendar year, the column that is lost may well lead lower.
bool dependence_is_doubtful(const RowResiduals& problem, const Footing& here, const Finding& found);

/// Whether terms that cancel inside the model round so coarsely that they, and not the data, chose the point
/// of an exact fit.
bool is_exact_by_chance(RowResiduals& problem, const Bounds& bounds, const Footing& here,
                        const Finding& found);

}  // namespace thalweg::curve
