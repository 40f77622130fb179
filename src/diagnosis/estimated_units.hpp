#pragma once
#include "descent/second_derivatives.hpp"

namespace thalweg {

/// The diagonal U that evens out the rows of U H U, for a Hessian that is too large to form. It comes from a
/// few products with random vectors (Bradley and Murray, 2011).
struct EstimatedUnits {
  /// Goes on from `first`, if that is not empty. With `spans`, no unit is a thousand times more of its span
  /// than is usual: beside it, a difference would move the other parameters by less than their rounding.
  EstimatedUnits(SecondDerivatives& second, const Sample& at, ConstSpan sizes, Random random,
                 Vector first = {}, ConstSpan spans = {});

  Vector units;
  Vector curvatures;  ///< A guess at the diagonal of H.
  bool changed = false;
  /// The diagonal dominates, so the estimate is sharp and evens out every row. A rough one would break up
  /// clusters of eigenvalues for no gain, so it only evens out differences of more than thirtyfold.
  bool sharp = false;
  /// So many rows are uneven that there is no cluster to spare, and a rough estimate evens out all of them.
  bool mixed = false;
};

/// Sizes for a difference along a direction that is even in these units. Its step is then midway between what
/// the smallest parameter allows and what the rounding of the largest needs.
Vector sizes_for_differences(ConstSpan sizes, ConstSpan units);

}  // namespace thalweg
