#pragma once
#include "least_squares/spectrum.hpp"
#include "least_squares/system.hpp"

namespace thalweg::least_squares {

/// A probe of the null space, as in `NullSpace`, that rides on the passes of another run at little cost.
/// It is conjugate gradients on the scaled normal equations, which is enough to show that z goes to zero.
class Passenger final : public System::Rider {
 public:
  /// Rides on the system's passes until it is destroyed or has arrived.
  Passenger(System& system, ConstSpan scales, Random& random);
  ~Passenger() override { system_.carry(nullptr); }
  Passenger(const Passenger&) = delete;
  Passenger& operator=(const Passenger&) = delete;

  Span board() override { return load_; }
  void alight() override;

  bool proved_full_rank() const { return proved_; }
  /// Of the scaled matrix.
  Spectrum spectrum() const { return spectrum_of_bidiagonal(bidiagonal_); }

 private:
  void step();

  System& system_;
  ConstSpan scales_;
  Vector z_;  ///< Scaled, like the gradient and the direction.
  Vector gradient_;
  Vector direction_;
  Vector load_;  ///< The direction in the user's units, and after a pass its product with AᵀA.
  Vector bidiagonal_;
  double gradient_squares_ = 0;
  double turn_ = 0;
  double length_ = 0;
  bool proved_ = false;
};

}  // namespace thalweg::least_squares
