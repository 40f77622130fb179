#pragma once
#include "models/curve/way_down.hpp"

namespace thalweg::curve {

/// A kink that several parameters share, as that of max(a·x + b, c·x + d), catches each of them alone, and
/// yet the loss may fall along it. If it does, this sets the `lower_point` of `found`.
bool falls_along_crease(RowResiduals& problem, const Bounds& bounds, const Footing& here, Finding& found);

}  // namespace thalweg::curve
