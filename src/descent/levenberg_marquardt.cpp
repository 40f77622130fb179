#include <thalweg/descent/levenberg_marquardt.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "descent/damped_system.hpp"

namespace thalweg {
namespace {

constexpr double least_damping = 1e-30;
constexpr double most_damping = 1e30;
// The run ends once a step would move the residuals by less than this share of their norm.
constexpr double least_offset = 1e-9;
// A bend that is expected to be smaller is not worth a pass over the rows.
constexpr double negligible_bend = 1e-3;

}  // namespace

double residual_rounding(const ResidualProblem& problem, ConstSpan x, const Matrix& gram) {
  double size = problem.data_norm();
  for (std::size_t j = 0; j < x.size(); ++j) {
    if (gram(j, j) < infinity) size += std::abs(x[j]) * std::sqrt(gram(j, j));
  }
  return problem.precision() * size;
}

double loss_rounding(double loss, double residual_rounding) {
  return residual_rounding * (residual_rounding + 2 * std::sqrt(loss)) + 64 * epsilon * loss;
}

LevenbergMarquardt::LevenbergMarquardt(ResidualProblem& problem, ConstSpan start,
                                       LevenbergMarquardtOptions options)
    : problem_(problem),
      options_(std::move(options)),
      point_(start.begin(), start.end()),
      trial_(start.size()),
      velocity_(start.size()),
      acceleration_(start.size()),
      metric_(start.size()),
      sizes_(start.size()),
      damping_(options_.first_damping) {
  options_.bounds.validate(start.size(), {});
  options_.bounds.project(point_);
  system_ = std::make_unique<DampedSystem>(problem, point_, options_.bounds);
  system_->linearize();
  loss_ = system_->loss();
  finite_start_ = std::isfinite(loss_) && all_finite(system_->slope());
}

LevenbergMarquardt::~LevenbergMarquardt() = default;

Move LevenbergMarquardt::step() {
  system_->linearize();
  loss_ = system_->loss();
  update_metric();
  const double rounding = residual_rounding(problem_, point_, system_->gram());
  const double noise = loss_rounding(loss_, rounding);
  const double damping_before = damping_;
  double growth = options_.growth;
  bool refused = false;
  while (damping_ < most_damping) {
    const double promised =
        system_->solve(damping_, metric_, velocity_) ? system_->promised_fall(velocity_) : not_a_number;
    if (std::abs(promised) <= noise) {
      if (refused) break;
      if (damping_ == least_damping) return polish(promised - rounding * rounding / 16, noise);
      // It may be the damping that makes the step too short to judge.
      damping_ = std::max(damping_ / 1000, least_damping);
      continue;
    }
    const double loss = promised > 0 && accelerate() ? try_step() : not_a_number;
    if (loss < loss_) {
      damping_ = std::max(damping_ / shrink_after((loss_ - loss) / promised), least_damping);
      last_polish_ = infinity;
      accept(loss);
      return Move::moved;
    }
    refused = true;
    bend_per_length_ = infinity;
    damping_ *= growth;
    growth *= 2;
  }
  damping_ = damping_before;
  return Move::settled;
}

// Near the floor the loss can no longer tell a better point, but the slope can. So undamped steps go on while
// each promises less than the one before.
Move LevenbergMarquardt::polish(double promised, double noise) {
  if (promised <= least_offset * least_offset * loss_ || promised > 0.9 * last_polish_) return Move::settled;
  last_polish_ = promised;
  // Such a step is hardly ever refused, so the pass that judges it also prepares the next.
  const double before = loss_;
  copy(trial_, point_);
  add_scaled(point_, 1, velocity_);
  options_.bounds.project(point_);
  system_->forget();
  system_->linearize();
  loss_ = system_->loss();
  if (loss_ <= before + noise) return Move::moved;
  accept(before);  // The old point, which `trial_` has kept.
  return Move::settled;
}

// `gain` is the fall of the loss over the promised one.
double LevenbergMarquardt::shrink_after(double gain) const {
  if (options_.damping == Damping::uniform) return options_.shrink;
  if (gain < 0.25) return 1 / options_.growth;
  // Residuals that are linear need no damping.
  if (std::abs(gain - 1) < 1e-6) return 1e4;
  return std::abs(gain - 1) < 0.05 ? 3 * options_.shrink : options_.shrink;
}

void LevenbergMarquardt::update_metric() {
  const Matrix& gram = system_->gram();
  const std::size_t size = point_.size();
  if (options_.damping == Damping::uniform) {
    if (metric_.front() > 0) return;
    double trace = 0;
    for (std::size_t j = 0; j < size; ++j) trace += gram(j, j);
    std::ranges::fill(metric_, trace / static_cast<double>(size));
    return;
  }
  // By its column alone, a parameter with little effect would be free to run off to where it has none. So it
  // is damped at least as if a change by its own size could undo the whole loss.
  for (std::size_t j = 0; j < size; ++j) {
    sizes_[j] = std::max(sizes_[j], std::abs(point_[j]));
    const double by_size = loss_ / sizes_[j] / sizes_[j];
    metric_[j] = gram(j, j) + (by_size < infinity ? by_size : 0);
    if (options_.project && problem_.is_linear_in(j)) metric_[j] = epsilon * gram(j, j);
  }
}

double LevenbergMarquardt::metric_norm(ConstSpan step) const {
  double sum = 0;
  for (std::size_t j = 0; j < step.size(); ++j) sum += step[j] == 0 ? 0 : metric_[j] * step[j] * step[j];
  return std::sqrt(sum);
}

// Returns false if the path bends too much for the step to be trusted.
bool LevenbergMarquardt::accelerate() {
  const double length = metric_norm(velocity_);
  const bool wanted = bend_per_length_ * length > negligible_bend;
  if (wanted && problem_.bend(point_, velocity_, acceleration_)) {
    ++evaluations_;
    system_->solve_again(acceleration_);
    double bend = 2 * metric_norm(acceleration_) / length;
    for (int pass = 1; pass < options_.bend_passes && bend <= options_.most_bend; ++pass) {
      step_from(trial_, velocity_, 0.5, acceleration_);
      problem_.bend(point_, trial_, acceleration_);
      ++evaluations_;
      system_->solve_again(acceleration_);
      bend = 2 * metric_norm(acceleration_) / length;
    }
    if (std::isfinite(bend)) {
      bend_per_length_ = bend > 0 ? bend / length : infinity;
      return bend <= options_.most_bend;
    }
  }
  bend_per_length_ *= 4;
  std::ranges::fill(acceleration_, 0);
  return true;
}

double LevenbergMarquardt::try_step() {
  for (std::size_t j = 0; j < point_.size(); ++j)
    trial_[j] = point_[j] + (velocity_[j] + acceleration_[j] / 2);
  options_.bounds.project(trial_);
  if (!all_finite(trial_)) return not_a_number;
  ++evaluations_;
  return options_.project ? problem_.fit_linear(trial_, options_.bounds) : problem_.trial_loss(trial_);
}

void LevenbergMarquardt::accept(double loss) {
  copy(point_, trial_);
  loss_ = loss;
  system_->forget();
}

void LevenbergMarquardt::problem_changed() {
  system_->forget();
  loss_ = problem_.loss(point_);
  last_polish_ = infinity;
  ++evaluations_;
}

double LevenbergMarquardt::gradient_norm() const {
  system_->linearize();
  const ConstSpan slope = system_->slope();
  double length = 0;
  for (std::size_t j = 0; j < slope.size(); ++j) {
    if (!options_.bounds.holds(j, point_[j], slope[j])) length = std::hypot(length, slope[j]);
  }
  return 2 * length;
}

std::size_t LevenbergMarquardt::evaluations() const { return evaluations_ + system_->passes(); }

}  // namespace thalweg
