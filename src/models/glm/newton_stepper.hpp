#pragma once
#include <optional>

#include <thalweg/descent/lbfgs_memory.hpp>

#include "models/glm/damping.hpp"
#include "models/glm/model_stepper.hpp"
#include "models/glm/sample.hpp"

namespace thalweg::glm {

/// The default for a smooth loss: L-BFGS on all rows, preconditioned by the cheapest Hessian that keeps it
/// fast. On a small problem that is a new Hessian for nearly every step, which is Newton's method.
class NewtonStepper final : public ModelStepper {
 public:
  /// A `rough` run only finds another's start, so it takes no sample and looks for no fault in the data.
  NewtonStepper(Problem& problem, Vector start, bool rough = false);

  std::string_view name() const override { return "newton-lbfgs"; }

 private:
  /// From the cheapest to the sharpest.
  enum class Model { none, diagonal, sampled, whole, root };

  Vector guess() override;
  double aim() override;
  bool advance() override;
  bool sharpen() override;
  double sharpening_cost() const override;
  Check check() override;
  bool simplify() override;
  double unit_decrement() const override;
  bool gains_digits_slowly() const override { return model_ == Model::diagonal; }
  std::size_t patience() const override { return model_ == Model::diagonal ? 60 : 2; }

  Model first_model() const;
  Model next_model() const;
  double cost_of(Model model) const;
  void build(Model model);
  void build_diagonal();
  void build_factor(Model model);
  void factorise(Model model);
  bool root_comes_first() const;
  bool examine_columns();
  void precondition(Span v);
  double row_curvature() const;
  Sample& sample();
  std::optional<double> miss_to_try();
  bool find_separation(double miss);

  bool rough_;
  Slots slots_;
  std::size_t stride_;
  std::optional<Sample> sample_;

  Model model_ = Model::none;
  Vector model_theta_;
  std::optional<Diagonal> diagonal_;
  std::optional<Factor> factor_;
  Damping damping_;
  bool must_be_exact_ = false;
  LbfgsMemory memory_;
  double diagonal_scale_ = 1;
  std::size_t diagonals_built_ = 0;
  Vector move_, change_;

  bool columns_examined_;
  std::size_t steps_ = 0;
  std::size_t next_step_to_try_ = 64;  ///< Separation, where no Hessian can hint at it.
  double next_decrement_to_try_ = infinity;
};

}  // namespace thalweg::glm
