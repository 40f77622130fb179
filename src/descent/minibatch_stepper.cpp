#include "descent/minibatch_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {
namespace {

constexpr std::size_t most_steps_per_checkpoint = 500;
constexpr std::size_t patience_in_checkpoints = 4;
constexpr std::size_t rate_cuts = 2;
constexpr double rate_cut = 0.3;
constexpr double negligible_gain = 1e-5;  ///< Times the first loss.
constexpr std::size_t most_retreats = 12;
constexpr double explosion = 1e4;  ///< Times the first loss.
constexpr std::size_t warm_up_steps = 20;
constexpr std::size_t steps_per_average = 4;
constexpr double averaged_share = 0.1;  ///< Of the steps so far.
constexpr std::size_t epochs_of_a_schedule = 100;

std::size_t divide_up(std::size_t a, std::size_t b) { return a / b + (a % b > 0 ? 1 : 0); }

std::optional<std::size_t> length_of(const MinibatchPlan& plan, const Options& options,
                                     std::size_t steps_per_epoch) {
  std::optional<std::size_t> epochs = plan.epochs;
  if (!epochs && !options.stop.steps && options.schedule != Schedule::constant) epochs = epochs_of_a_schedule;
  if (!epochs) return options.stop.steps;
  const std::size_t steps = std::min(*epochs, SIZE_MAX / steps_per_epoch) * steps_per_epoch;
  return std::min(steps, options.stop.steps.value_or(steps));
}

}  // namespace

template <class T>
MinibatchStepper<T>::MinibatchStepper(BatchLoss<T>& loss, std::span<const T> start, const MinibatchPlan& plan,
                                      const Options& options)
    : loss_(loss),
      plan_(plan),
      options_(options),
      steps_per_epoch_(divide_up(loss.rows(), plan.batch)),
      steps_per_checkpoint_(
          divide_up(steps_per_epoch_, divide_up(steps_per_epoch_, most_steps_per_checkpoint))),
      length_(length_of(plan, options, steps_per_epoch_)),
      schedule_(options.schedule),
      rule_(make_rate_rule<T>(plan.method, start.size(), options)),
      order_(loss.rows(), plan.batch, options.seed),
      x_(start.begin(), start.end()),
      average_(own_rate() ? x_ : std::vector<T>()),
      kept_(x_),
      gradient_(x_.size(), loss.parts()),
      checkpoints_{{.loss = loss.loss(start), .validation_loss = loss.validation_loss(start)}},
      scores_{score_of(start, checkpoints_[0])},
      plateau_(scores_[0], std::max(plan.patience, patience_in_checkpoints * steps_per_checkpoint_) *
                               (own_rate() ? 1 : 3)),
      base_rate_(options.rate.value_or(plan.own_rate)) {
  // With a known end and nothing to validate on, the rate can simply glide down to it.
  if (own_rate() && length_ && !validation_loss() && schedule_ == Schedule::constant)
    schedule_ = Schedule::cosine;
  cuts_left_ = own_rate() && schedule_ == Schedule::constant ? rate_cuts : 0;
  checkpoints_[0].rate = base_rate_;
  checkpoints_.reserve(1024);
  scores_.reserve(1024);
}

template <class T>
double MinibatchStepper<T>::rate() const {
  const double warmth = static_cast<double>(std::min(fresh_steps_ + 1, warm_up_steps)) / warm_up_steps;
  return base_rate_ * (own_rate() ? warmth : 1) * (length_ ? rate_factor(schedule_, steps_, *length_) : 1);
}

template <class T>
double MinibatchStepper<T>::differentiate(RowList rows) {
  // The few rows that end an epoch count for no more than others do, unless the textbook rule was asked for.
  const auto divisor = static_cast<double>(own_rate() ? std::min(plan_.batch, loss_.rows()) : rows.size());
  const double sum = gradient_.compute(rows, [&](RowList own, std::span<T> gradient, std::size_t part) {
    return loss_.sum(x_, own, 1 / divisor, gradient, part);
  });
  return sum * divisor / static_cast<double>(rows.size());
}

template <class T>
void MinibatchStepper<T>::update() {
  rule_->begin_step(rate());
  const bool averaging = own_rate() && fresh_steps_ % steps_per_average == 0;
  const auto pull = static_cast<T>(steps_per_average /
                                   (steps_per_average + averaged_share * static_cast<double>(fresh_steps_)));
  gradient_.for_each_slice([&](std::size_t first, std::span<T> gradient) {
    rule_->move(std::span(x_).subspan(first, gradient.size()), gradient, first);
    if (averaging) {
      for (std::size_t i = first; i < first + gradient.size(); ++i)
        average_[i] += pull * (x_[i] - average_[i]);
    }
    return 0.0;
  });
}

template <class T>
bool MinibatchStepper<T>::go_back() {
  if (!own_rate() || retreats_ == most_retreats) return false;
  ++retreats_;
  x_ = average_ = kept_;
  base_rate_ *= rate_cut;
  rule_ = make_rate_rule<T>(plan_.method, x_.size(), options_);
  fresh_steps_ = recent_steps_ = 0;
  recent_sum_ = recent_rows_ = highest_loss_ = 0;
  plateau_.wait_again(steps_);
  return true;
}

template <class T>
Move MinibatchStepper<T>::step() {
  if (ending_) return *ending_;
  const RowList rows = order_.next();
  const auto count = static_cast<double>(rows.size());
  double batch_loss = differentiate(rows);
  // At a point that was kept, a huge loss comes from the rows and not from the rate.
  const auto exploded = [&] {
    return fresh_steps_ > 0 && batch_loss * count > explosion * std::abs(checkpoints_[0].loss) *
                                                        static_cast<double>(loss_.rows());
  };
  if ((!std::isfinite(batch_loss) || exploded()) && go_back()) batch_loss = differentiate(rows);
  if (!std::isfinite(batch_loss)) return *(ending_ = Move::overflowed);

  update();
  ++steps_, ++fresh_steps_, ++recent_steps_;
  recent_sum_ += batch_loss * count;
  recent_rows_ += count;
  highest_loss_ = std::max(highest_loss_, batch_loss);
  if (const std::size_t in_epoch = steps_ % steps_per_epoch_; in_epoch % steps_per_checkpoint_ == 0) {
    checkpoint();
    test_tolerances();
    watch_for_plateau();
  }
  estimate_share_done();
  return Move::moved;
}

template <class T>
double MinibatchStepper<T>::score_of(std::span<const T> x, const Checkpoint& checkpoint) {
  return loss_.validation_score(x).value_or(checkpoint.validation_loss.value_or(checkpoint.loss));
}

template <class T>
void MinibatchStepper<T>::checkpoint() {
  const std::vector<T>& candidate = own_rate() && schedule_ == Schedule::constant ? average_ : x_;
  const Checkpoint now{epochs(), recent_sum_ / recent_rows_, loss_.validation_loss(candidate), base_rate_};
  scores_.push_back(score_of(candidate, now));
  const bool better = now.validation_loss
                          ? scores_.back() < scores_[kept_checkpoint_]
                          : std::ranges::all_of(candidate, [](T value) { return std::isfinite(value); });
  if (better) {
    kept_ = candidate;
    kept_checkpoint_ = checkpoints_.size();
  }
  checkpoints_.push_back(now);
  recent_steps_ = 0;
  recent_sum_ = recent_rows_ = 0;
}

template <class T>
void MinibatchStepper<T>::test_tolerances() {
  if (options_.stop.gradient_tolerance) {
    Vector whole(x_.size());
    std::vector<T> part(x_.size());
    for (std::size_t first = 0; first < loss_.rows(); first += plan_.batch) {
      const auto rows = order_.all().subspan(first, std::min(plan_.batch, loss_.rows() - first));
      loss_.sum(kept_, rows, loss_.loss_unit() / static_cast<double>(loss_.rows()), part, 0);
      for (std::size_t i = 0; i < whole.size(); ++i) whole[i] += part[i];
    }
    gradient_norm_ = norm(whole);
    if (gradient_norm_ <= *options_.stop.gradient_tolerance) tolerance_met_ = StoppedBy::gradient;
  }
  const double change = std::abs(checkpoints_.back().loss - checkpoints_.end()[-2].loss) * loss_.loss_unit();
  // The first mean of batches is close to the starting loss for no better reason than that it began there.
  if (options_.stop.loss_tolerance && checkpoints_.size() > 2 && change <= *options_.stop.loss_tolerance) {
    tolerance_met_ = StoppedBy::loss_change;
  }
  if (tolerance_met_) ending_ = Move::settled;
}

template <class T>
void MinibatchStepper<T>::watch_for_plateau() {
  const Checkpoint& now = checkpoints_.back();
  if (ending_ || (length_ && !now.validation_loss)) return;
  const double negligible = negligible_gain * std::abs(checkpoints_[0].loss);
  if (!plateau_.reached(scores_.back(), steps_, negligible)) return;
  if (cuts_left_ == 0) {
    ending_ = now.validation_loss ? Move::validation_rose : Move::settled;
    return;
  }
  --cuts_left_;
  base_rate_ *= rate_cut;
  plateau_.wait_again(steps_);
}

template <class T>
void MinibatchStepper<T>::estimate_share_done() {
  const auto steps = static_cast<double>(steps_);
  const double by_length = length_ ? steps / static_cast<double>(*length_) : 0;
  // Each lower rate tends to gain for about as long as it is then waited on.
  const auto left = static_cast<double>(plateau_.steps_left(steps_) + 2 * cuts_left_ * plateau_.patience());
  const double by_plateau = length_ && !validation_loss() ? 0 : steps / (steps + left);
  share_done_ = std::max({share_done_, by_length, by_plateau});
}

template <class T>
ConstSpan MinibatchStepper<T>::point() const {
  if constexpr (std::is_same_v<T, double>) return x_;
  return {};
}

template <class T>
double MinibatchStepper<T>::loss() const {
  const double last = checkpoints_.back().loss;
  const double share = static_cast<double>(recent_steps_) / static_cast<double>(steps_per_checkpoint_);
  return loss_.loss_unit() * (recent_steps_ == 0 ? last : std::lerp(last, recent_sum_ / recent_rows_, share));
}

template <class T>
std::optional<double> MinibatchStepper<T>::validation_loss() const {
  const std::optional<double> loss = checkpoints_.back().validation_loss;
  return loss ? std::optional(*loss * loss_.loss_unit()) : loss;
}

template <class T>
void MinibatchStepper<T>::finish(MinibatchRun& run) {
  if (recent_steps_ > 0) checkpoint();
  run.parameters.assign(kept_.begin(), kept_.end());
  run.last_parameters.assign(x_.begin(), x_.end());
  run.loss = loss_.loss_unit() * (kept_checkpoint_ == 0 ? checkpoints_[0].loss : loss_.loss(kept_));
  run.checkpoints = checkpoints_;
  for (Checkpoint& checkpoint : run.checkpoints) {
    checkpoint.loss *= loss_.loss_unit();
    if (checkpoint.validation_loss) *checkpoint.validation_loss *= loss_.loss_unit();
  }
  run.kept = kept_checkpoint_;
  run.epochs = epochs();
  run.highest_loss = highest_loss_ * loss_.loss_unit();
}

template class MinibatchStepper<float>;
template class MinibatchStepper<double>;

}  // namespace thalweg
