#pragma once
#include <thalweg/descent/rate_rule.hpp>

#include "descent/sample_stepper.hpp"

namespace thalweg {

/// Drives a rate rule with the whole gradient; with bounds, each step is projected. Unless the options
/// fix the number of steps, it settles whenever its moves have shrunk tenfold more, to invite a check.
class RateStepper : public SampleStepper {
 public:
  /// With `guarded`, the rate is the library's own choice, and is cut when it proves too large.
  RateStepper(Sampler& sampler, const Sample& from, const Options& options, double rate,
              bool guarded = false);

  double rate() const { return rate_; }
  const RateRule<double>& rule() const { return *rule_; }
  /// The point before the loss first rose.
  const Sample& before_rise() const { return rose_ ? before_rise_ : here_; }
  /// How many steps in a row have turned the gradient round and made it longer.
  std::size_t growing_swings() const { return growing_swings_; }
  /// Whether one of the last few steps has turned the gradient round and not made it shorter.
  bool keeps_swinging() const { return last_lasting_swing_ > 0 && steps_ < last_lasting_swing_ + 20; }
  /// The step that was refused, after `Move::overflowed`.
  const Sample& refused() const { return there_; }
  /// The point no longer changes.
  bool at_rest() const { return share_ < epsilon; }

 protected:
  Move advance() override;
  /// Sees the move that was just made, from `there_` to `here_`.
  virtual void adapt();

  double rate_;

 private:
  bool try_step();

  const Options& options_;
  std::unique_ptr<RateRule<double>> rule_;
  bool guarded_;
  bool divides_;
  Sample before_rise_;
  bool rose_ = false;
  double gradient_length_;
  double lowest_ = infinity;
  std::size_t steps_ = 0;
  std::size_t last_lasting_swing_ = 0;
  std::size_t steps_without_gain_ = 0;
  std::size_t growing_swings_ = 0;
  double share_;
  bool wants_check_ = false;
};

/// ‖Δg‖ / ‖Δx‖ between two points.
double secant_curvature(const Sample& from, const Sample& to);

}  // namespace thalweg
