#pragma once
#include <cmath>
#include <functional>
#include <utility>

#include <thalweg/base/matrix.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {

/// The recurrence for H x = b, from x = 0. The caller multiplies by H and decides when to stop.
class ConjugateGradients {
 public:
  /// `precondition` does v <- M⁻¹ v.
  ConjugateGradients(Vector b, std::function<void(Span)> precondition)
      : precondition_(std::move(precondition)),
        remainder_(std::move(b)),
        solution_(remainder_.size()),
        direction_(remainder_.size()),
        eased_(remainder_.size()) {
    turn();
  }

  ConstSpan direction() const { return direction_; }
  const Vector& solution() const { return solution_; }
  /// r = b − H x
  const Vector& remainder() const { return remainder_; }
  /// √(rᵀM⁻¹r)
  double residual() const { return std::sqrt(std::abs(square_)); }
  /// |p′(0)|, for the polynomial that gives r = p(H M⁻¹) b. It is the solution's part along a direction with
  /// no curvature and a residual of 1.
  double slope_at_zero() const { return flat_solution_; }

  /// `bent` is H times the direction. Returns false if that has no curvature.
  bool step(ConstSpan bent) {
    const double curvature = dot(direction_, bent), length = square_ / curvature;
    if (!(curvature > 0)) return false;
    add_scaled(solution_, length, direction_);
    add_scaled(remainder_, -length, bent);
    flat_solution_ += length * flat_direction_;
    turn();
    return true;
  }

 private:
  void turn() {
    copy(eased_, remainder_);
    precondition_(eased_);
    const double previous = std::exchange(square_, dot(remainder_, eased_));
    step_from(direction_, eased_, square_ / previous, direction_);
    flat_direction_ = 1 + square_ / previous * flat_direction_;
  }

  std::function<void(Span)> precondition_;
  Vector remainder_, solution_, direction_, eased_;
  double square_ = infinity;
  double flat_solution_ = 0, flat_direction_ = 0;
};

}  // namespace thalweg::glm
