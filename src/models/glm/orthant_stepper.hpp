#pragma once
#include <optional>

#include <thalweg/descent/lbfgs_memory.hpp>

#include "models/glm/model_stepper.hpp"

namespace thalweg::glm {

/// For an L1 penalty with thousands of coefficients in use: L-BFGS among those that are not held at zero
/// by it, where a step stops each one that would change sign (after Andrew and Gao, 2007).
class OrthantStepper final : public ModelStepper {
 public:
  /// An `opening` run, or an `inner` one that is a single step of another, leaves a check that needs a
  /// Hessian to the run that follows it.
  enum class Role { whole, opening, inner };

  OrthantStepper(Problem& problem, Vector start, Role role = Role::whole);

  /// The point may well pass a check.
  bool is_near() const { return diagonal_ && decrement() <= goal(); }
  /// `LassoStepper` would now do better: the run is near, or slow, or has few coefficients in play.
  bool has_opened() const;

  std::string_view name() const override { return "orthant-lbfgs"; }

 private:
  Vector guess() override { return role_ == Role::inner ? Vector() : ModelStepper::guess(); }
  double aim() override;
  bool advance() override;
  bool sharpen() override;
  double sharpening_cost() const override;
  Check check() override;
  double unit_decrement() const override;
  bool gains_digits_slowly() const override { return true; }
  std::size_t patience() const override { return 60; }

  std::size_t in_play() const;
  std::optional<Indices> few_columns() const;
  void clear_empty_columns();
  bool advance_narrowly();
  bool keeps_going() const;
  Check check_with_probe();

  Role role_;
  std::size_t steps_ = 0;  ///< With those of inner runs.
  std::optional<Diagonal> diagonal_;
  std::size_t diagonals_built_ = 0;
  double diagonal_scale_ = 1;
  std::optional<LbfgsMemory> memory_;  ///< It is large, and a run of narrow steps needs none.
  bool probe_failed_ = false;
  Flags fixed_;
  Vector move_, change_;
};

}  // namespace thalweg::glm
