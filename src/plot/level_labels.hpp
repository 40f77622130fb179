#pragma once
#include <string>

#include "plot/marks.hpp"

namespace thalweg::plot {

/// Writes the level along each of a panel's contours, where that hides no series and no other level.
std::string svg_level_labels(const Panel& panel, const Frame& frame);

}  // namespace thalweg::plot
