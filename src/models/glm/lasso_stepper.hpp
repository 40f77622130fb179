#pragma once
#include <optional>

#include "models/glm/model_stepper.hpp"
#include "models/glm/sample.hpp"

namespace thalweg::glm {

/// The default under an L1 penalty: proximal Newton steps on a working set, which holds the coefficients
/// that are not zero and those nearest to leaving it. Every step tests all the others too.
class LassoStepper final : public ModelStepper {
 public:
  /// A start that is `near` the minimum is checked as it is, before any digits are added.
  LassoStepper(Problem& problem, Vector start, bool near = false);

  std::string_view name() const override { return "proximal-newton"; }

 private:
  double aim() override;
  bool advance() override;
  bool sharpen() override;
  double sharpening_cost() const override;
  Check check() override;
  double unit_decrement() const override;
  bool gains_digits_slowly() const override { return near_ && !thorough_; }

  bool is_exact() const;
  Check check_support();
  bool a_zero_is_in_doubt(Factor& factor) const;
  Check check_by_root();
  void aim_by_root();
  bool rests_at_zero(std::size_t j) const {
    return problem_.l1[j].exists() && here_.theta[j] == 0 && slope_[j] == 0;
  }
  /// The working set without the coefficients that rest at zero.
  Indices support() const;
  Indices working_set() const;
  bool covers_every_slope() const;
  Indices level_shifts() const;
  void build();
  void learn_from_step();
  Likelihood& model_rows();

  bool near_;
  bool needs_root_ = false;  ///< The Hessian has too few digits for the L2 penalty.
  bool aims_by_root_ = false;
  bool thorough_ = false;  ///< A check has failed, so each model is solved to rounding.
  std::size_t stride_;
  std::optional<Sample> sample_;
  bool sampled_ = false;
  std::optional<Hessian> hessian_;
  Vector model_theta_;
  Matrix model_;  ///< The Hessian whole, with BFGS updates.
  std::vector<Kink> kinks_;
  Vector model_gradient_, goal_;
};

/// So many coefficients are in use that their Hessian no longer pays: `OrthantStepper` should go on.
bool too_many_in_use(const Problem& problem, ConstSpan theta);

}  // namespace thalweg::glm
