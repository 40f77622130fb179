#pragma once
#include <thalweg/descent/stepper.hpp>

#include "least_squares/preconditioner.hpp"
#include "least_squares/spectrum.hpp"

namespace thalweg::least_squares {

/// Conjugate gradients in the form of LSQR (Paige and Saunders, 1982), whose bidiagonalisation
///   β u <- A v − α u,   α v <- Aᵀu − β v
/// takes one pass a step. It settles when the residual or the gradient is down to rounding.
///
/// LSMR (Fong and Saunders, 2011) has the least gradient over the same space. Gradients of conjugate
/// gradients are orthogonal, so its point is the mean of theirs, weighted by 1 / ‖gradient‖².
class Krylov final : public Stepper {
 public:
  enum class Kind { cg, lsmr };

  /// Moves x, whose residual is given and is used up. A residual of `enough` counts as none.
  Krylov(System& system, const Preconditioner& preconditioner, Span x, Residual& residual, double enough,
         Kind kind = Kind::cg);

  Move step() override;
  ConstSpan point() const override { return x_; }
  double loss() const override;
  double gradient_norm() const override;
  std::size_t evaluations() const override { return system_.passes(); }

  /// Of the preconditioned matrix, over the directions that the run has met.
  Spectrum spectrum() const;

 private:
  double pass();
  void find_v(double beta, double keep);
  void advance(double length, double turn, double mean_weight);
  double residual_norm() const;
  bool settled() const;

  System& system_;
  const Preconditioner& preconditioner_;
  Span x_;
  Residual& work_;  ///< u in `rows` and `damping`, not normalised; the input and output of a pass in `slope`.
  Vector v_;        ///< Not normalised.
  Vector direction_;
  Vector cg_point_;  ///< Only for LSMR.
  Vector bidiagonal_;
  double enough_;
  double alpha_ = 1;
  double beta_ = 0;
  double rho_bar_ = 0;
  double phi_bar_ = 0;  ///< With `rotated_residual_`, the residual of conjugate gradients.
  double damping_squares_ = 0;
  double rotated_damping_ = 0;
  double rotated_residual_ = 0;
  bool ahead_ = false;   ///< Whether passes look ahead.
  double multiple_ = 0;  ///< The next input over the last output, if they do.
  double matrix_norm_ = 1;
  // Gradient norms, in units of the first residual so that they stay in range.
  double first_residual_ = 0;
  double cg_gradient_ = 0;
  double least_gradient_ = 0;
  double excess_ = 0;  ///< ‖A (x − cg_point)‖
};

}  // namespace thalweg::least_squares
