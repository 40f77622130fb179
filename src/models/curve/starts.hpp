#pragma once
#include <cstddef>
#include <vector>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/descent/options.hpp>

#include "models/curve/row_residuals.hpp"

namespace thalweg::curve {

/// Draws other starts, of the sizes that the first start, the bounds and the data suggest.
class Starts {
 public:
  /// Borrows all three.
  Starts(RowResiduals& problem, ConstSpan first, const Options& options);

  ConstSpan first() const { return first_; }
  /// A point in the bounds. The parameters that are not linear lie up to `decades` from their first size, or
  /// are a place, a width or a rate on the scale of a column.
  Vector draw(double decades);
  /// The best of many draws, each with its linear parameters fitted, best first. Ends early on `give_up`.
  std::vector<Vector> best(std::size_t count, FunctionRef<bool()> give_up);

 private:
  double draw_one(std::size_t j, double decades);

  RowResiduals& problem_;
  ConstSpan first_;
  const Bounds& bounds_;
  Random random_;
  Vector spans_;  ///< Of the problem's inputs, once needed.
};

}  // namespace thalweg::curve
