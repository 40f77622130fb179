#include "least_squares/steepest.hpp"

#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::least_squares {

Steepest::Steepest(System& system, Vector start) : system_(system), x_(std::move(start)) {
  system_.residual(residual_, x_);
  refreshed_norm_ = residual_.norm;
}

Move Steepest::step() {
  const Span slope = Span(residual_.slope).first(x_.size());
  const double length = norm(slope);
  const double noise = rounding_level * (system_.side_norm() + system_.scaled_norm(x_)) / residual_.unit;
  if (length <= noise * system_.longest()) return Move::settled;
  system_.image(image_, slope);
  const double rate = (length / image_.norm) * (length / image_.norm);
  if (!(rate > 0 && rate < infinity)) return Move::overflowed;
  add_scaled(x_, -rate * residual_.unit, slope);
  add_scaled(slope, -rate * image_.unit, image_.gradient());
  const double fall = length / image_.norm * length * residual_.unit / residual_.norm;
  residual_.norm *= std::sqrt(std::max(0.0, 1 - fall * fall));
  // The recurrences drift, and the one for the norm loses digits as it falls.
  if (++steps_ % 64 == 0 || residual_.norm < 1e-3 * refreshed_norm_) {
    system_.residual(residual_, x_);
    refreshed_norm_ = residual_.norm;
  }
  return Move::moved;
}

double Steepest::gradient_norm() const {
  return system_.gradient_factor() * residual_.unit * norm(residual_.gradient());
}

}  // namespace thalweg::least_squares
