#include <thalweg/descent/minibatch.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/descent.hpp>

#include "descent/minibatch_stepper.hpp"

namespace thalweg {
namespace {

// Whichever is longer.
constexpr std::size_t budget_in_steps = 200'000;
constexpr std::size_t budget_in_epochs = 200;

void validate(const MinibatchPlan& plan, const Options& options, std::size_t rows) {
  if (plan.batch == 0) throw Error("The batch must have at least one row, not 0.");
  if (rows == 0) throw Error("There are no rows to train on.");
  if (options.momentum > 0 && plan.method == "gd") {
    throw Error("The method gd has no momentum. Choose momentum, nesterov or adam.");
  }
  if (!options.bounds.empty()) throw Error("Minibatches cannot keep to bounds.");
}

// A run that starts near a minimum is shaken above its first loss by noise alone, so it takes a wide margin.
bool grew(const MinibatchRun& run) {
  const double ceiling = run.start_loss + 10 * std::abs(run.start_loss);
  return !(run.checkpoints.back().loss <= ceiling && run.loss <= ceiling);
}

void judge(MinibatchRun& run, Move last_move, bool own_rate) {
  const std::string steps = counted(run.steps, "step");
  const std::string after = run.epochs < 1 ? steps
                                           : fmt::format("{} epoch{} ({})", rounded(run.epochs, 5),
                                                         run.epochs == 1 ? "" : "s", steps);
  if (last_move == Move::overflowed || !std::isfinite(run.loss) ||
      (grew(run) && (!own_rate || run.loss > run.start_loss))) {
    const double last = run.checkpoints.back().loss;
    run.outcome = Outcome::diverged;
    run.message = last_move == Move::overflowed || !std::isfinite(run.loss + last)
                      ? fmt::format("The loss overflowed after {}.", after)
                      : fmt::format("The loss grew from {} to {} in {}.", rounded(run.start_loss),
                                    rounded(std::max(last, run.loss)), after);
  } else if (run.stopped_by == StoppedBy::validation) {
    run.message = fmt::format("Stopped after {}, as the validation loss had levelled off or risen.", after);
  } else if (run.stopped_by == StoppedBy::loss_change || run.stopped_by == StoppedBy::gradient) {
    run.outcome = Outcome::stopped;
    run.message = fmt::format("Stopped after {}, as the {} was within its tolerance.", after,
                              run.stopped_by == StoppedBy::gradient ? "gradient" : "change in the loss");
  } else if (last_move == Move::settled) {
    run.outcome = Outcome::stopped;
    run.message = fmt::format("Stopped after {}, as the loss no longer fell.", after);
  } else if (run.stopped_by == StoppedBy::steps) {
    run.message = fmt::format("Stopped after {}, as asked.", after);
  }
}

}  // namespace

template <class T>
MinibatchRun descend_by_batches(BatchLoss<T>& loss, std::span<const T> start, const MinibatchPlan& plan,
                                const Options& options, Stopwatch clock) {
  validate(plan, options, loss.rows());
  const ThreadLimit threads(options.threads);
  MinibatchStepper<T> stepper(loss, start, plan, options);
  // One batch says too little for a tolerance, so the stepper tests those.
  Options loop = options;
  loop.stop = {.steps = stepper.length(), .seconds = options.stop.seconds};
  Descent descent(stepper, loop, std::max(budget_in_steps, budget_in_epochs * (loss.rows() / plan.batch)),
                  clock);
  descent.run();

  MinibatchRun run{descent.finish()};
  stepper.finish(run);
  run.method = plan.method;
  run.stopped_by = stepper.tolerance_met().value_or(run.stopped_by);
  if (run.outcome != Outcome::invalid_start) judge(run, descent.last_move(), !options.rate);
  run.seconds = clock.seconds();
  return run;
}

template MinibatchRun descend_by_batches(BatchLoss<float>&, std::span<const float>, const MinibatchPlan&,
                                         const Options&, Stopwatch);
template MinibatchRun descend_by_batches(BatchLoss<double>&, std::span<const double>, const MinibatchPlan&,
                                         const Options&, Stopwatch);

}  // namespace thalweg
