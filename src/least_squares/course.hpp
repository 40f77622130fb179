#pragma once
#include <functional>

#include <thalweg/descent/descent.hpp>

#include "least_squares/system.hpp"

namespace thalweg::least_squares {

/// One `Descent` that several steppers take turns in, and side runs that do not count as its steps.
class Course {
 public:
  /// Borrows x, which the steppers move.
  Course(System& system, const Options& options, const Vector& x, std::size_t budget, Stopwatch clock);

  /// Returns whether the stepper settled within `most` steps.
  bool run(Stepper& stepper, std::size_t most);
  /// The same for a side run, which heeds only the time limit and interruption, and also ends once `done`.
  bool run_aside(Stepper& stepper, std::size_t most, FunctionRef<bool()> done);
  /// Makes one step of `jump`, which returns the new loss, unless the course is over.
  void leap(std::function<double()> jump);

  /// Whether a rule has ended it, or the budget is spent.
  bool over() const { return descent_.stopped_by() != StoppedBy::automatic || descent_.budget_spent(); }
  /// Whether a task that cannot be interrupted is likely to end within the time limit.
  bool has_time_for(double work) const;
  Run finish() { return descent_.finish(); }

 private:
  /// Holds the point between steppers.
  struct Rest final : Stepper {
    Rest(System& problem, const Vector& position);
    Move step() override;
    ConstSpan point() const override { return x; }
    double loss() const override { return known_loss; }
    double gradient_norm() const override { return system.gradient_norm(x); }
    std::size_t evaluations() const override { return system.passes(); }

    System& system;
    const Vector& x;
    double known_loss = 0;
    std::function<double()> jump;
  };

  const Options& options_;
  Options aside_;
  Stopwatch clock_;
  Rest rest_;
  Descent descent_;
};

/// The options of a run that serves a check: of the user's rules, only the time limit and interruption hold.
Options side_options(const Options& options);

}  // namespace thalweg::least_squares
