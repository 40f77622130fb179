#pragma once
#include <optional>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg {

/// The loss at some length along a line, and its derivative with respect to that length.
struct LinePoint {
  double loss = 0;
  double slope = 0;
};

struct LineSearchOptions {
  double first_length = 1;
  double slope_share = 0.9;  ///< The slope must shrink to this share of its size at the start.
  double loss_noise = 0;     ///< Within this of the first loss, the slope alone judges a point.
};

/// Finds a length that meets the strong Wolfe conditions, growing the step as well as shrinking it. A
/// value that is not finite counts as too far. Failing that it takes the lowest point, and with none
/// lower than `start` it returns nothing. The last call of `evaluate` is at the length returned.
std::optional<double> line_search(FunctionRef<LinePoint(double length)> evaluate, LinePoint start,
                                  const LineSearchOptions& options = {});

}  // namespace thalweg
