#pragma once
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <thalweg/descent/stepper.hpp>

#include "descent/rules/update_kernel.hpp"
#include "network/recipe/loss.hpp"

namespace thalweg {

/// One move for each minibatch, with the rates and the end that the recipe lays down. It borrows its
/// arguments, and moves the parameters in place.
template <class T>
class RecipeStepper final : public Stepper {
 public:
  RecipeStepper(std::span<T> x, const RecipeRows& rows, const Recipe& recipe, RecipeMemory& memory,
                double start_loss)
      : x_(x),
        recipe_(recipe),
        memory_(memory),
        order_(rows.targets.rows, recipe.batch, recipe.descent.seed, recipe.shuffle),
        training_(rows, recipe, std::min(recipe.batch, rows.targets.rows)),
        mean_(memory.mean.begin(), memory.mean.end()),
        mean_square_(memory.mean_square.begin(), memory.mean_square.end()),
        loss_(start_loss) {
    if (recipe.validation) validation_.emplace(*recipe.validation, recipe, recipe.validation->targets.rows);
    mean_.resize(x.size());
    if (recipe.solver == Recipe::Solver::adam) mean_square_.resize(x.size());
    memory.rate = memory.rate.value_or(recipe.rate);
  }

  Move step() override {
    if (ending_) return *ending_;
    const RowList rows = order_.next();
    const double loss = descend_on(rows);
    if (!std::isfinite(loss)) return *(ending_ = Move::overflowed);
    ++steps_;
    epoch_sum_ += loss * static_cast<double>(rows.size());
    if (order_.epoch_ended()) end_epoch();
    return Move::moved;
  }

  ConstSpan point() const override { return {}; }
  double loss() const override { return loss_; }
  double gradient_norm() const override { return infinity; }
  std::size_t evaluations() const override { return steps_; }

  /// Whether the recipe's patience has run out.
  bool settled() const { return ending_ == Move::settled; }
  bool overflowed() const { return ending_ == Move::overflowed; }

  /// Hands over the curves, fills in the memory, and goes back to the best epoch if rows were scored.
  void finish(RecipeRun& run) {
    run.losses = std::move(losses_);
    run.validation_scores = std::move(scores_);
    memory_.mean.assign(mean_.begin(), mean_.end());
    memory_.mean_square.assign(mean_square_.begin(), mean_square_.end());
    std::ranges::copy(best_, x_.begin());
  }

 private:
  /// Returns the loss before the move.
  double descend_on(RowList rows) {
    const bool adam = recipe_.solver == Recipe::Solver::adam;
    const auto count = static_cast<double>(++memory_.steps);
    Update step{.rate = *memory_.rate,
                .momentum = recipe_.momentum,
                .look_ahead = recipe_.solver == Recipe::Solver::nesterov,
                .floor = recipe_.floor,
                .square_memory = recipe_.square_memory};
    if (adam)
      step.rate *= std::sqrt(1 - std::pow(step.square_memory, count)) / (1 - std::pow(step.momentum, count));
    const auto move = [&](std::size_t first, std::span<const T> gradient) {
      const std::span<T> x = x_.subspan(first, gradient.size());
      adam ? update_kernels<T>().adam(step, x, gradient.data(), &mean_[first], &mean_square_[first])
           : update_kernels<T>().momentum(step, x, gradient.data(), &mean_[first]);
    };
    return training_.differentiate(x_, rows, move).reported;
  }

  void end_epoch() {
    losses_.push_back(loss_ = epoch_sum_ / static_cast<double>(order_.all().size()));
    epoch_sum_ = 0;
    memory_.rows_seen += order_.all().size();
    std::optional<double> score;
    if (validation_) scores_.push_back(*(score = validation_->score(x_)));
    if (recipe_.on_epoch) recipe_.on_epoch(loss_, score);

    const double merit = score.value_or(-loss_);
    memory_.idle_epochs = merit >= memory_.best + recipe_.tolerance ? 0 : memory_.idle_epochs + 1;
    if (merit > memory_.best) {
      memory_.best = merit;
      if (score) best_.assign(x_.begin(), x_.end());
    }
    if (recipe_.course == Recipe::Course::inverse)
      memory_.rate = recipe_.rate / std::pow(static_cast<double>(memory_.rows_seen + 1), recipe_.power);
    if (static_cast<double>(memory_.idle_epochs) <= recipe_.patience) return;
    if (recipe_.course == Recipe::Course::adaptive && *memory_.rate > 1e-6) {
      *memory_.rate /= 5;
      memory_.idle_epochs = 0;
    } else {
      ending_ = Move::settled;
    }
  }

  std::span<T> x_;
  const Recipe& recipe_;
  RecipeMemory& memory_;
  BatchOrder order_;
  RecipeLoss<T> training_;
  std::optional<RecipeLoss<T>> validation_;
  std::vector<T> mean_;
  std::vector<T> mean_square_;
  std::vector<T> best_;

  double loss_;  ///< Of the last epoch.
  Vector losses_;
  Vector scores_;
  std::size_t steps_ = 0;
  double epoch_sum_ = 0;
  std::optional<Move> ending_;
};

}  // namespace thalweg
