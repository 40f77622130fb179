#include "least_squares/course.hpp"

#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::least_squares {

Options side_options(const Options& options) {
  Options side;
  side.stop.seconds = options.stop.seconds;
  side.interrupted = options.interrupted;
  side.ranks = options.ranks;
  side.seed = options.seed;
  return side;
}

Course::Rest::Rest(System& problem, const Vector& position) : system(problem), x(position) {
  Residual residual{.norm = system.side_norm()};
  if (max_abs(x) != 0) system.residual(residual, x);
  known_loss = system.loss(residual.norm);
}

Move Course::Rest::step() {
  if (!jump) return Move::settled;
  known_loss = std::exchange(jump, nullptr)();
  return Move::moved;
}

Course::Course(System& system, const Options& options, const Vector& x, std::size_t budget, Stopwatch clock)
    : options_(options),
      aside_(side_options(options)),
      clock_(clock),
      rest_(system, x),
      descent_(rest_, options, budget, clock) {}

bool Course::run(Stepper& stepper, std::size_t most) {
  descent_.hand_over(stepper);
  std::size_t steps = 0;
  while (steps < most && descent_.step()) ++steps;
  rest_.known_loss = stepper.loss();
  descent_.hand_over(rest_);
  return steps < most && !over() && descent_.last_move() == Move::settled;
}

bool Course::run_aside(Stepper& stepper, std::size_t most, FunctionRef<bool()> done) {
  Descent descent(stepper, aside_, most, clock_);
  while (descent.step())
    if (done()) return true;
  // The main run meets the same rule, and records it.
  if (descent.stopped_by() != StoppedBy::automatic) descent_.step();
  return descent.last_move() == Move::settled;
}

void Course::leap(std::function<double()> jump) {
  rest_.jump = std::move(jump);
  descent_.step();
  rest_.jump = nullptr;
}

// Steps come before it, and QR may factor three times.
bool Course::has_time_for(double work) const {
  return !options_.stop.seconds || 1e-9 * work <= *options_.stop.seconds / 4;
}

}  // namespace thalweg::least_squares
