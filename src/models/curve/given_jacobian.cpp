// What `FunctionResiduals` does only where the caller gives the Jacobian: it holds the values against it.
#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

#include "models/curve/function_residuals.hpp"

namespace thalweg::curve {
namespace {

// Rounding is believed between these shares of the values. Single precision has about 1e-7.
constexpr double finest_discovered = 1e-11;
constexpr double coarsest_discovered = 1e-6;

}  // namespace

// With J given, one call for each parameter gives its second derivative. That must be small, or else the step
// is too long or J is wrong.
bool FunctionResiduals::measure_beside_jacobian() {
  if (precision() > epsilon) return false;
  const double change = 1e-5 * magnitude();
  for (std::size_t j = 0; j < size(); ++j) {
    const double length = norm(slopes_.row(j)), x = slopes_point_[j];
    const double step = change / length;
    copy(probe_, slopes_point_);
    probe_[j] = x + step <= bounds_.high(j) ? x + step : x - step;
    if (!std::isfinite(step) || probe_[j] == x || probe_[j] < bounds_.low(j)) return false;
    const Span miss = differences_.change_to(probe_);
    take_linear_part(miss, probe_);
    if (!(norm(miss) < 1e-3 * change)) return false;
    const double offset = offsets_[j] = probe_[j] - x;
    curvature_.sums(j, j) = 2 * weighted_dot(residuals_, miss) / offset / offset;
  }
  agreed_point_ = slopes_point_;
  return true;
}

// A third difference over four points beside x, unless it is under the second, as that of a smooth curve is.
double FunctionResiduals::noise_along(ConstSpan x, double share) {
  Vector second(rows()), third(rows());
  constexpr double of_second[] = {1, -2, 1, 0}, of_third[] = {-1, 3, -3, 1};
  for (int k = 0; k < 4; ++k) {
    for (std::size_t j = 0; j < size(); ++j) {
      const double step = share * irregular(j) * x[j], end = x[j] + 4 * step;
      probe_[j] = bounds_.clamp(j, end) == end ? x[j] + (k + 1) * step : x[j];
    }
    const ConstSpan change = differences_.change_to(probe_);
    add_scaled(second, of_second[k], change);
    add_scaled(third, of_third[k], change);
  }
  return norm(third) > norm(second) / 2 ? norm(third) : 0;
}

// A kink would show on one side only.
bool FunctionResiduals::discover_rounding(ConstSpan x) {
  if (!function_.jacobian || precision() > epsilon) return false;
  update_slopes(x, Grade::own);
  const double share = std::min(noise_along(x, 1e-5), noise_along(x, -1e-5)) / magnitude();
  if (!(share > finest_discovered && share < coarsest_discovered)) return false;
  differences_.precision = share;
  return true;
}

std::size_t FunctionResiduals::first_wrong_column(ConstSpan x) {
  if (!function_.jacobian) return size();
  if (std::ranges::equal(x, agreed_point_)) return size();
  update_slopes(x, Grade::own);
  if (measure_beside_jacobian()) return size();
  discover_rounding(x);
  for (std::size_t j = 0; j < size(); ++j) {
    differences_.central(j, work_);
    if (!differences_.reach(j).smooth) continue;
    const double length = norm(work_);
    for (std::size_t i = 0; i < rows(); ++i) {
      if (function_.weights.empty() || function_.weights[i] > 0) work_[i] -= slopes_(j, i);
    }
    if (norm(work_) > 1e-2 * length) return j;
  }
  return size();
}

}  // namespace thalweg::curve
