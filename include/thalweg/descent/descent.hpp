#pragma once
#include <cstddef>

#include <thalweg/base/stopwatch.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/descent/run.hpp>
#include <thalweg/descent/stepper.hpp>

namespace thalweg {

/// The one loop. It drives a stepper, and owns stopping, time, interruption, the callback and the path.
/// It never claims a minimum: that takes a check, which is the job's to make.
///
///     Descent descent(stepper, options);
///     while (descent.step()) std::cout << stepper.loss() << '\n';
class Descent {
 public:
  static constexpr std::size_t default_budget = 100'000;

  /// Borrows the stepper and the options. `budget` caps the steps where the options do not. Pass a
  /// `clock` that was started earlier to count the preparation too.
  Descent(Stepper& stepper, const Options& options, std::size_t budget = default_budget,
          Stopwatch clock = {});
  Descent(Stepper&, Options&&, std::size_t = default_budget, Stopwatch = {}) = delete;

  /// Makes one move, or returns false because a rule holds or the stepper made none. After the
  /// stepper has settled it may be called again, say once a failed check has shown the way on.
  bool step();
  /// Steps until `step` returns false.
  void run();
  /// Goes on with another stepper, keeping the count of steps, the clock and the path.
  void hand_over(Stepper& stepper) { stepper_ = &stepper; }

  std::size_t steps() const { return run_.steps; }
  StoppedBy stopped_by() const { return run_.stopped_by; }
  Move last_move() const { return last_move_; }
  bool budget_spent() const { return !options_.stop.steps && run_.steps >= budget_; }

  /// The run as it stands, with the path moved into it. Its outcome is `invalid_start` if the first loss
  /// was not finite, `stopped` if a rule ended it, and else `stalled`; its message is one sentence on
  /// how it ended. The job sets `method`, and the outcome and message that its check finds.
  Run finish();

 private:
  StoppedBy rule_that_holds() const;
  void announce();
  std::string how_it_ended() const;

  Stepper* stepper_;
  const Options& options_;
  std::size_t budget_;
  Stopwatch clock_;
  Run run_;
  bool valid_start_;
  Move last_move_ = Move::moved;
  double loss_change_ = infinity;
};

}  // namespace thalweg
