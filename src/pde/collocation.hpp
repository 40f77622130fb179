#pragma once
#include <vector>

#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/residual_problem.hpp>

#include "pde/pass.hpp"

namespace thalweg::pde {

/// The weighted residuals at the training points, as a problem of least squares. It keeps J, in panels of a
/// few blocks with a row for each variable, as the bend of a step needs it again.
class Collocation final : public ResidualProblem {
 public:
  /// Borrows the passes.
  Collocation(Passes& passes, std::size_t variables) : passes_(passes), variables_(variables) {}

  /// Trains on these blocks from now on, and returns the ones before.
  std::vector<Block> exchange(std::vector<Block> blocks);

  double loss(ConstSpan x) override;
  double linearize(ConstSpan x, Matrix& gram, Span slope) override;
  bool bend(ConstSpan x, ConstSpan direction, Span result) override;

  /// For the methods that take a gradient. It borrows this.
  Objective objective();

 private:
  Span part(Vector& rows, std::size_t block) const;
  MatrixView<double> panel(std::size_t index);
  MatrixView<double> jacobian_of(std::size_t block);
  double differentiate(ConstSpan x, Span slope);
  void add_up(Span result) const;

  Passes& passes_;
  std::size_t variables_;
  std::vector<Block> blocks_;
  std::vector<Jets> panels_;
  Vector residuals_;  ///< At the point of the last linearisation.
  Vector trial_residuals_;
  Vector trial_;
  Matrix block_sums_;  ///< Each block's share of a product with Jᵀ.
};

}  // namespace thalweg::pde
