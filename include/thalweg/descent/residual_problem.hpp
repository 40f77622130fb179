#pragma once
#include <cstddef>

#include <thalweg/base/matrix.hpp>
#include <thalweg/descent/bounds.hpp>
#include <thalweg/kernels/qr.hpp>

namespace thalweg {

/// A loss Σ rᵢ(x)², whose residuals r have the Jacobian J. Only sums over the rows are asked for, so a
/// problem can go through them in blocks and never hold J whole. For a mean, scale r by 1/√rows.
class ResidualProblem {
 public:
  virtual ~ResidualProblem() = default;

  /// Not finite outside the domain.
  virtual double loss(ConstSpan x) = 0;
  /// Sets the lower triangle of `gram` to JᵀJ and `slope` to Jᵀr, and returns the loss. For Newton's steps it
  /// may add Σ r∇²r to JᵀJ, where the sum is positive definite.
  virtual double linearize(ConstSpan x, Matrix& gram, Span slope) = 0;

  /// The loss at a point that is likely to be linearised next.
  virtual double trial_loss(ConstSpan x) { return loss(x); }

  /// Optional, for geodesic acceleration: sets `result` to Jᵀr″, where r″ is the second derivative of the
  /// residuals along `direction`. The point is always the one last given to `linearize`.
  virtual bool bend(ConstSpan /*x*/, ConstSpan /*direction*/, Span /*result*/) { return false; }

  /// Optional, for where JᵀJ is too ill-conditioned to use: adds the rows [J r] to an empty factor.
  virtual bool can_fold() const { return false; }
  virtual void fold(ConstSpan /*x*/, TriangularFactor& /*factor*/) {}

  /// Optional, for variable projection: whether the residuals are linear in parameter j, jointly with the
  /// others that say so.
  virtual bool is_linear_in(std::size_t /*j*/) const { return false; }
  /// Moves those parameters to their best values, and returns the loss there.
  virtual double fit_linear(Span x, const Bounds& /*bounds*/) { return trial_loss(x); }

  /// The norm of the data that the residuals are differences from, which sets their rounding error.
  virtual double data_norm() const { return 0; }
  /// That error, as a share of the data and of the terms of the model.
  virtual double precision() const { return epsilon; }
  /// Columns of J that are dependent to within this share of their length cannot be told apart.
  virtual double rank_tolerance() const { return PivotedQr::default_tolerance; }
};

}  // namespace thalweg
