#pragma once
#include <optional>

#include "models/glm/model_stepper.hpp"
#include "models/glm/sample.hpp"

namespace thalweg::glm {

/// The default under an L1 penalty: proximal Newton steps on a working set, which holds the coefficients
/// that are not zero and those nearest to leaving it. Every step tests all the others too.
class LassoStepper final : public ModelStepper {
 public:
  LassoStepper(Problem& problem, Vector start);

  std::string_view name() const override { return "proximal-newton"; }
  /// So many coefficients are in use that their Hessian no longer pays: `OrthantStepper` should go on.
  bool outgrown() const;

 private:
  double aim() override;
  bool advance() override;
  bool sharpen() override;
  double sharpening_cost() const override;
  Check check() override;
  double unit_decrement() const override;

  Indices working_set() const;
  bool covers_every_slope() const;
  Indices level_shifts() const;
  void build();
  void learn_from_step();
  Likelihood& model_rows();

  std::size_t stride_;
  std::optional<Sample> sample_;
  bool sampled_ = false;
  std::optional<Hessian> hessian_;
  Vector model_theta_;
  Matrix model_;  ///< The Hessian whole, with BFGS updates.
  Vector penalties_, model_gradient_, goal_;
};

}  // namespace thalweg::glm
