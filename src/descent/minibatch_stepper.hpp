#pragma once
#include <memory>
#include <optional>
#include <vector>

#include <thalweg/descent/minibatch.hpp>
#include <thalweg/descent/rate_rule.hpp>
#include <thalweg/descent/stepper.hpp>

#include "descent/batches.hpp"
#include "descent/plateau.hpp"

namespace thalweg {

/// One move for each minibatch, as `descend_by_batches` describes. It borrows its arguments.
template <class T>
class MinibatchStepper final : public Stepper {
 public:
  MinibatchStepper(BatchLoss<T>& loss, std::span<const T> start, const MinibatchPlan& plan,
                   const Options& options);

  Move step() override;
  ConstSpan point() const override;
  /// The mean of the latest batches.
  double loss() const override;
  double gradient_norm() const override { return gradient_norm_; }
  std::size_t evaluations() const override { return steps_; }
  std::optional<double> validation_loss() const override;
  std::optional<double> share_done() const override { return share_done_; }

  /// The steps that the epochs or the options allow, if they say.
  std::optional<std::size_t> length() const { return length_; }
  /// Set once a tolerance has ended the run.
  std::optional<StoppedBy> tolerance_met() const { return tolerance_met_; }
  /// Judges the steps since the last checkpoint, and fills in all that the loop does not know.
  void finish(MinibatchRun& run);

 private:
  bool own_rate() const { return !options_.rate; }
  double rate() const;
  double epochs() const { return static_cast<double>(steps_) / static_cast<double>(steps_per_epoch_); }
  double differentiate(RowList rows);
  void update();
  bool go_back();
  double score_of(std::span<const T> x, const Checkpoint& checkpoint);
  void checkpoint();
  void test_tolerances();
  void watch_for_plateau();
  void estimate_share_done();

  BatchLoss<T>& loss_;
  const MinibatchPlan& plan_;
  const Options& options_;
  std::size_t steps_per_epoch_;
  std::size_t steps_per_checkpoint_;
  std::optional<std::size_t> length_;
  Schedule schedule_;
  std::unique_ptr<RateRule<T>> rule_;
  BatchOrder order_;

  std::vector<T> x_;
  std::vector<T> average_;  ///< Of recent points; empty under a given rate.
  std::vector<T> kept_;
  BatchGradient<T> gradient_;

  std::vector<Checkpoint> checkpoints_;
  std::size_t kept_checkpoint_ = 0;
  Vector scores_;  ///< What each checkpoint is judged by.
  Plateau plateau_;
  double base_rate_;
  std::size_t cuts_left_;
  std::size_t retreats_ = 0;

  std::size_t steps_ = 0;
  std::size_t fresh_steps_ = 0;   ///< Since the start, or the last retreat.
  std::size_t recent_steps_ = 0;  ///< Since the last checkpoint.
  double recent_sum_ = 0;
  double recent_rows_ = 0;
  double highest_loss_ = 0;
  double gradient_norm_ = infinity;
  double share_done_ = 0;
  std::optional<Move> ending_;
  std::optional<StoppedBy> tolerance_met_;
};

}  // namespace thalweg
