#pragma once
#include <thalweg/descent/stepper.hpp>

#include "least_squares/system.hpp"

namespace thalweg::least_squares {

/// Steepest descent with the exact step: x <- x − g ‖g‖² / ‖A g‖², for g = Aᵀ(Ax − b).
class Steepest final : public Stepper {
 public:
  Steepest(System& system, Vector start);

  Move step() override;
  ConstSpan point() const override { return x_; }
  double loss() const override { return system_.loss(residual_.norm); }
  double gradient_norm() const override;
  std::size_t evaluations() const override { return system_.passes(); }

 private:
  System& system_;
  Vector x_;
  Residual residual_;  ///< Its slope and norm follow x by recurrences; the rest is stale.
  Residual image_;
  double refreshed_norm_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace thalweg::least_squares
