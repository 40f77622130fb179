#pragma once
#include <memory>
#include <optional>

#include <thalweg/descent/levenberg_marquardt.hpp>
#include <thalweg/diagnosis/analysis.hpp>
#include <thalweg/pde/solve.hpp>

#include "pde/collocation.hpp"
#include "pde/start.hpp"

namespace thalweg::pde {

/// Weights, and how they did at fresh points.
struct Candidate {
  Weights weights;
  Survey survey;
  double loss = not_a_number;  ///< At the training points.
};

/// Whether the options ask for Levenberg-Marquardt.
inline bool is_damped(const Options& options) {
  const std::string method = chosen_method(options);
  return method == "auto" || method == "lm";
}

/// Steps a method on the training points, and every few steps reviews the weights at fresh ones. Under
/// Levenberg-Marquardt a review also redraws the points, moves the horizon on, and widens a network that has
/// stopped learning. It settles once the tolerance is met, or nothing more helps.
class Trainer final : public Stepper {
 public:
  /// Borrows both, and changes the scales of the system.
  Trainer(System& system, const SolveOptions& options);

  Move step() override;
  ConstSpan point() const override { return method_->point(); }
  double loss() const override { return method_->loss(); }
  bool finite() const override { return method_->finite(); }
  double gradient_norm() const override { return method_->gradient_norm(); }
  std::size_t evaluations() const override { return earlier_evaluations_ + method_->evaluations(); }
  /// How much of the way to the tolerance the residual has come, in digits.
  std::optional<double> share_done() const override;

  /// Call it before `finish`, which opens up the horizon.
  const Sampler& sampler() const { return sampler_; }
  /// Reviews the last steps, and returns the best weights of the run.
  const Candidate& finish();
  /// The curvature of the loss at the best weights. Call it last.
  Analysis diagnosis();
  std::optional<double> rate() const { return first_order_.rate; }
  /// The steps at which reviews were made, and the residuals that they found.
  const Vector& reviewed_steps() const { return reviewed_steps_; }
  const Vector& reviewed_residuals() const { return reviewed_residuals_; }

 private:
  std::size_t point_count() const;
  void use(Weights weights);
  void start_first_order();
  void start_damped(double damping);
  void redraw();
  void confirm();
  void survey();
  double score(const Survey& survey) const;
  void set_horizon(double share);
  void advance();
  bool retreat();
  void restart(Weights weights, double damping);
  bool widen();
  void review(bool stuck);

  System& system_;
  const SolveOptions& options_;
  Options first_order_;
  Random random_;
  Sampler sampler_;
  Weights weights_;  ///< As of the last review.
  std::unique_ptr<Passes> passes_;
  std::unique_ptr<Collocation> collocation_;
  Objective objective_;
  std::unique_ptr<Stepper> method_;
  LevenbergMarquardt* damped_ = nullptr;  ///< The method, if it is that one.
  Survey latest_;
  std::optional<Candidate> best_;
  Vector stage_scores_;  ///< The lowest so far, at each review since the network or the horizon changed.
  Vector final_scores_;  ///< The last of those for each width.
  Vector reviewed_steps_;
  Vector reviewed_residuals_;
  Weights solved_;  ///< At the last horizon that was reached.
  double solved_horizon_ = 0;
  double horizon_step_ = 0.25;
  double data_weight_ = 1;
  std::size_t steps_ = 0;
  std::size_t unreviewed_steps_ = 0;
  std::size_t earlier_evaluations_ = 0;
  bool misfit_settled_ = false;
  bool confirmed_ = false;
  bool done_ = false;
};

}  // namespace thalweg::pde
