#include "models/glm/held_out.hpp"

#include <fmt/core.h>

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

#include "models/glm/evaluate.hpp"
#include "models/glm/verdict.hpp"

namespace thalweg::glm {
namespace {

const Observations& checked_rows(const Problem& training) {
  const Observations& rows = *training.options.validation;
  if (columns_of(rows.design) == training.design.columns) return rows;
  throw Error(fmt::format("The validation rows have {}, but the training rows have {}.",
                          counted(columns_of(rows.design), "column"), training.design.columns));
}

}  // namespace

HeldOut::HeldOut(Problem& training, std::size_t patience)
    : training_(training), rows_(checked_rows(training), training.options), patience_(patience) {}

GlmMetrics HeldOut::metrics(ConstSpan coefficients) { return metrics_at(rows_, coefficients); }

double HeldOut::note(const Progress& progress) {
  const double loss = metrics(progress.point).loss;
  losses_.push_back(loss);
  const double best = losses_[best_step_];
  // A later point is nearer to the minimum, so it wins unless it is worse by more than rounding.
  if (loss <= best + 1e-10 * std::abs(best) || std::isnan(best)) {
    best_step_ = losses_.size() - 1;
    best_point_.assign(progress.point.begin(), progress.point.end());
  }
  return loss;
}

void HeldOut::watch(Options& options) {
  options.on_step = [this, on_step = std::move(options.on_step)](Progress progress) {
    progress.validation_loss = note(progress);
    if (on_step) on_step(progress);
  };
  options.interrupted = [this, interrupted = std::move(options.interrupted)] {
    ended_the_run_ = losses_.size() > best_step_ + patience_;
    return ended_the_run_ || (interrupted && interrupted());
  };
}

void HeldOut::restore_best(GlmFit& fit) {
  if (!fit.path.empty()) fit.validation_losses = losses_;
  if (ended_the_run_) fit.stopped_by = StoppedBy::validation;
  if (best_step_ + 1 >= losses_.size()) return;
  // Steps that grow from the first are the rate's fault, and no sign of overfitting.
  if (fit.outcome == Outcome::diverged || fit.outcome == Outcome::invalid_start) return;
  fit.parameters = best_point_;
  Iterate best{training_.to_standard(best_point_)};
  training_.likelihood.separated.clear();
  training_.evaluate(best);
  fit.loss = best.loss + training_.targets.least_loss;
  fit.metrics = metrics_of(training_, best.rows);
  fit.outcome = Outcome::stopped;
  fit.separation.reset();
  // An early point may be from before the columns were examined.
  const std::size_t last_output = training_.size() - training_.design.width();
  std::erase_if(training_.redundant,
                [&](const RedundantColumn& one) { return best.theta[last_output + 1 + one.column] != 0; });
  fit.redundant = training_.redundant;
  fit.exact = false;
  fit.exact_columns.clear();
  if (ended_the_run_ || fit.stopped_by == StoppedBy::automatic) {
    fit.stopped_by = StoppedBy::validation;
    fit.message = fmt::format("Stopped after {}, as the loss on the validation rows had risen.",
                              counted(fit.steps, "step")) +
                  redundancy_text(training_);
  }
  fit.message +=
      fmt::format(" The coefficients are those of step {}, where the validation loss was lowest: {}.",
                  best_step_, rounded(losses_[best_step_], 6));
}

}  // namespace thalweg::glm
