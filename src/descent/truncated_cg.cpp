#include "descent/truncated_cg.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {

TruncatedCg::End TruncatedCg::solve(FunctionRef<void(ConstSpan, Span)> hessian, ConstSpan gradient,
                                    const Limits& limits) {
  std::ranges::fill(step_, 0);
  const double length = norm(gradient);
  if (length == 0) return End::solved;
  // For a gradient of unit length, so that no square overflows.
  for (std::size_t i = 0; i < step_.size(); ++i) direction_[i] = residual_[i] = -gradient[i] / length;
  const End end = iterate(hessian, {limits.radius / length, limits.residual_share, limits.products});
  scale(step_, length);
  return end;
}

TruncatedCg::End TruncatedCg::iterate(FunctionRef<void(ConstSpan, Span)> hessian, const Limits& limits) {
  double squares = 1;
  for (std::size_t count = 0; count < limits.products; ++count) {
    hessian(direction_, bent_);
    const double curvature = dot(direction_, bent_);
    double to_boundary = infinity;
    if (limits.radius < infinity) {
      const double size = norm(direction_), along = dot(step_, direction_) / size / limits.radius;
      const double used = norm(step_) / limits.radius;
      to_boundary =
          (std::sqrt(along * along + std::max(0.0, 1 - used * used)) - along) * limits.radius / size;
    }
    if (!(curvature > 0) || squares / curvature >= to_boundary) {
      if (to_boundary < infinity) add_scaled(step_, to_boundary, direction_);
      return curvature > 0 ? End::boundary : End::not_convex;
    }
    add_scaled(step_, squares / curvature, direction_);
    add_scaled(residual_, -squares / curvature, bent_);
    const double before = std::exchange(squares, dot(residual_, residual_));
    if (squares <= limits.residual_share * limits.residual_share) return End::solved;
    step_from(direction_, residual_, squares / before, direction_);
  }
  return End::budget;
}

}  // namespace thalweg
