#include "least_squares/passenger.hpp"

#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/null_space.hpp"

namespace thalweg::least_squares {

Passenger::Passenger(System& system, ConstSpan scales, Random& random)
    : system_(system), scales_(scales), z_(scales.size()), load_(scales.size()) {
  for (std::size_t j = 0; j < z_.size(); ++j) z_[j] = scales[j] > 0 ? random.uniform(-2, 2) : 0;
  for (std::size_t j = 0; j < z_.size(); ++j) load_[j] = scales[j] * z_[j];
  direction_ = z_;
  system_.carry(this);
}

void Passenger::alight() {
  const double damping = system_.damping();
  for (std::size_t j = 0; j < z_.size(); ++j)
    load_[j] = scales_[j] * (load_[j] + damping * (damping * scales_[j]) * direction_[j]);
  if (gradient_.empty()) {
    gradient_ = direction_ = load_;
    gradient_squares_ = dot(gradient_, gradient_);
  } else {
    step();
  }
  for (std::size_t j = 0; j < z_.size(); ++j) load_[j] = scales_[j] * direction_[j];
  const double left = norm(z_);
  proved_ = left <= NullSpace::vanished;
  const bool stuck = !(std::sqrt(gradient_squares_) > 1e-8 * left);
  if (proved_ || stuck) system_.carry(nullptr);
}

void Passenger::step() {
  if (!bidiagonal_.empty()) bidiagonal_.push_back(std::sqrt(turn_ / length_));
  length_ = gradient_squares_ / dot(direction_, load_);
  bidiagonal_.push_back(1 / std::sqrt(length_));
  add_scaled(z_, -length_, direction_);
  add_scaled(gradient_, -length_, load_);
  const double before = std::exchange(gradient_squares_, dot(gradient_, gradient_));
  turn_ = gradient_squares_ / before;
  step_from(direction_, gradient_, turn_, direction_);
}

}  // namespace thalweg::least_squares
