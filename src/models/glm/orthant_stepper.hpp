#pragma once
#include <optional>

#include <thalweg/descent/lbfgs_memory.hpp>

#include "models/glm/model_stepper.hpp"

namespace thalweg::glm {

/// For an L1 penalty with thousands of coefficients in use: L-BFGS among those that are not held at zero
/// by it, where a step stops each one that would change sign (after Andrew and Gao, 2007).
class OrthantStepper final : public ModelStepper {
 public:
  OrthantStepper(Problem& problem, Vector start);

  std::string_view name() const override { return "orthant-lbfgs"; }

 private:
  double aim() override;
  bool advance() override;
  bool sharpen() override;
  double sharpening_cost() const override;
  Check check() override;
  double unit_decrement() const override;
  std::size_t patience() const override { return 60; }

  std::optional<Diagonal> diagonal_;
  std::size_t diagonals_built_ = 0;
  double diagonal_scale_ = 1;
  LbfgsMemory memory_;
  Flags fixed_;
  Vector move_, change_;
};

}  // namespace thalweg::glm
