#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// Follows the loss on the validation rows through the hooks of a run's options, so that it serves any
/// method. It ends the run once that loss has stayed above its lowest for `patience` steps.
class HeldOut {
 public:
  /// Borrows the training problem, whose options must have validation rows.
  HeldOut(Problem& training, std::size_t patience);
  HeldOut(const HeldOut&) = delete;

  GlmMetrics metrics(ConstSpan coefficients);
  /// Adds the hooks, which call those that are there. They borrow this object.
  void watch(Options& options);
  /// Puts the fit back to its best point if the loss rose after that.
  void restore_best(GlmFit& fit);

 private:
  double note(const Progress& progress);

  Problem& training_;
  Problem rows_;
  std::size_t patience_;
  Vector losses_;
  std::size_t best_step_ = 0;
  Vector best_point_;
  bool ended_the_run_ = false;
};

}  // namespace thalweg::glm
