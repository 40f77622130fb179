#pragma once
#include <optional>
#include <string_view>

#include <thalweg/descent/line_search.hpp>
#include <thalweg/descent/stepper.hpp>

#include "models/glm/check.hpp"

namespace thalweg::glm {

/// What the default methods share. Each steps by some model of the loss's curvature. This class decides
/// when a better model is worth its cost, when to check the point, and when to give up.
///
/// A step allocates only when it builds a model or checks the point.
class ModelStepper : public Stepper {
 public:
  /// Starts from zero if `start` is empty, and then makes no pass until the first step.
  ModelStepper(Problem& problem, Vector start);

  Move step() final;
  ConstSpan point() const final;
  double loss() const final { return here_.loss + problem_.targets.least_loss; }
  ConstSpan gradient() const final;
  double gradient_norm() const final;
  std::size_t evaluations() const final { return problem_.likelihood.passes(); }

  virtual std::string_view name() const = 0;
  /// Evaluates the start, if that was put off.
  const Iterate& here();
  ConstSpan theta() const { return here_.theta; }
  /// The check of the present point, however the run ended.
  const Check& verdict();
  /// The slope along the last step, at its start: twice what the model expected the loss to fall by.
  double decrement() const { return decrement_; }

 protected:
  /// A point that may be better than the intercepts alone.
  virtual Vector guess();
  /// Sets `direction_` from `slope_`, with a first model if there is none. Returns minus the slope along it.
  virtual double aim() = 0;
  /// Searches along `direction_`, and returns whether it moved.
  virtual bool advance() = 0;
  /// Builds a better model, or returns false if there is none.
  virtual bool sharpen() = 0;
  /// In passes; infinite if it could not speed the run up.
  virtual double sharpening_cost() const = 0;
  virtual Check check() = 0;
  /// May change the problem to a simpler one with the same answer, and then returns true.
  virtual bool simplify() { return false; }
  /// The decrement at which the check could pass with an error of 1.
  virtual double unit_decrement() const = 0;
  /// Each digit takes several steps, as the model is no Hessian.
  virtual bool gains_digits_slowly() const { return false; }
  /// Steps that may pass without progress once the loss is lost in rounding.
  virtual std::size_t patience() const { return 2; }

  /// Runs the line search. `place` writes the point at a length; `slope` is asked once it is in `trial_`.
  bool search(FunctionRef<void(double length, Span theta)> place, FunctionRef<double(double length)> slope);
  /// Evaluates the point again, after a change to the problem.
  void refresh();
  void note_new_model();
  /// The line search has failed, or the steps have stopped gaining.
  bool is_stuck() const { return blocked_ || idle_steps_ >= patience(); }
  bool model_is_fresh() const { return steps_with_model_ == 0; }
  /// The decrement at which the point is first checked.
  double goal() const;
  /// What the last step left of the decrement.
  double shrinkage() const { return decrement_ / last_decrement_; }
  double first_decrement_of_model() const { return model_decrement_; }

  Problem& problem_;
  Iterate here_;
  Iterate trial_;  ///< After a step, the point before it.
  Vector slope_;   ///< The `steepest_slope` here.
  Vector direction_;
  Check check_;

 private:
  bool open();
  void take_aim();
  bool is_slow() const;
  void start_afresh();

  bool opened_ = false;
  bool checked_ = false;
  bool blocked_ = false;
  double decrement_ = infinity;
  double last_decrement_ = infinity;
  double least_decrement_ = infinity;
  double model_decrement_ = infinity;  ///< When the model was new.
  double next_check_ = infinity;       ///< The decrement at which a failed check is tried again.
  std::size_t model_passes_ = 0;
  std::size_t steps_with_model_ = 0;
  std::size_t idle_steps_ = 0;
  std::size_t fresh_starts_ = 0;
  mutable Vector user_point_;
  mutable Vector user_gradient_;
};

}  // namespace thalweg::glm
