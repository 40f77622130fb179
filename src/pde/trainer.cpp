#include "pde/trainer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/descent/methods.hpp>

#include "pde/curvature.hpp"

namespace thalweg::pde {
namespace {

constexpr std::size_t first_width = 8;
constexpr double widening = 1.3;
constexpr std::size_t most_weights = 3'500;
constexpr std::size_t points_per_variable = 3;
constexpr std::size_t least_fresh_points = 4'096;
constexpr std::size_t review_steps = 5;
constexpr std::size_t confirming_points = 262'144;  // An eighth of them along a single coordinate.

// Time is opened up by parts, each once the residual so far is this small. A network that is asked for all of
// it at once can settle on late values that do not follow from the early ones.
constexpr double least_horizon_step = 0.01;
constexpr double residual_to_retreat = 0.1;
constexpr double residual_to_advance = 0.02;

// Noise must not bend the equations. So as the residual falls, the weighted misfit is kept to this multiple.
constexpr double misfit_lead = 4;

constexpr std::size_t first_order_width = 13;
constexpr std::size_t first_order_review_steps = 100;
constexpr double adam_rate = 1e-3;

// Whether the last of some falling scores is above `share` of the one that came `span` before.
bool has_levelled(const Vector& scores, std::size_t span, double share) {
  return scores.size() > span && !(scores.back() < share * scores[scores.size() - 1 - span]);
}

bool varies_by_place(const System& system) {
  return std::ranges::any_of(system.constraints, [&](const Constraint& constraint) {
    return std::ranges::any_of(system.problem.domain,
                               [&](const Coordinate& range) { return constraint.residual.uses(range.name); });
  });
}

}  // namespace

Trainer::Trainer(System& system, const SolveOptions& options)
    : system_(system),
      options_(options),
      first_order_(options.descent),
      random_(options.descent.seed),
      sampler_(system, random_()) {
  const bool damped = is_damped(options.descent);
  if (damped && sampler_.time_axis()) sampler_.set_horizon(horizon_step_);
  use(first_weights(system, damped ? first_width : first_order_width, sampler_, random_));
  solved_ = weights_;
  survey();
  collocation_->exchange(sampler_.training_blocks(*passes_, latest_, point_count(), data_weight_));
  damped ? start_damped(1) : start_first_order();
  if (best_) best_->loss = loss();
}

std::size_t Trainer::point_count() const { return points_per_variable * weights_.variables.size(); }

// Keeps the training points.
void Trainer::use(Weights weights) {
  std::vector<Block> blocks = collocation_ ? collocation_->exchange({}) : std::vector<Block>();
  weights_ = std::move(weights);
  system_.scales = weights_.scales;
  passes_ = std::make_unique<Passes>(system_, weights_.shape);
  collocation_ = std::make_unique<Collocation>(*passes_, weights_.variables.size());
  passes_->prepare(blocks);
  collocation_->exchange(std::move(blocks));
}

void Trainer::start_first_order() {
  const Method& method = method_of(first_order_);
  if (method.takes_rate && !first_order_.rate) {
    const bool normalizes = method.name == "adam";
    first_order_.rate =
        normalizes ? adam_rate : 0.5 / curvature_at(*collocation_, weights_.variables).curvature.max;
    if (!(*first_order_.rate > 0 && *first_order_.rate < infinity)) first_order_.rate = adam_rate;
  }
  objective_ = collocation_->objective();
  method_ = make_stepper(objective_, weights_.variables, first_order_);
}

void Trainer::start_damped(double damping) {
  if (method_) earlier_evaluations_ += method_->evaluations();
  method_.reset();
  auto stepper = std::make_unique<LevenbergMarquardt>(
      *collocation_, weights_.variables,
      LevenbergMarquardtOptions{
          .damping = Damping::uniform, .first_damping = damping, .most_bend = 1.5, .bend_passes = 3});
  damped_ = stepper.get();
  method_ = std::move(stepper);
}

// Keeps the old points if the loss is not finite at the new ones.
void Trainer::redraw() {
  std::vector<Block> old =
      collocation_->exchange(sampler_.training_blocks(*passes_, latest_, point_count(), data_weight_));
  if (!std::isfinite(collocation_->loss(weights_.variables))) collocation_->exchange(std::move(old));
}

double Trainer::score(const Survey& survey) const {
  return std::hypot(survey.residual, data_weight_ * survey.misfit.value_or(0) / misfit_lead);
}

// A narrow source can lie between the points of a review, so success is checked on far more of them.
void Trainer::confirm() {
  if (confirmed_ || !varies_by_place(system_)) return;
  const std::size_t count = system_.problem.domain.size() == 1 ? confirming_points / 8 : confirming_points;
  latest_ = sampler_.survey(*passes_, weights_.variables, count);
  confirmed_ = latest_.residual <= options_.tolerance;
  if (latest_.residual <= 2 * options_.tolerance) return;
  // The earlier reviews missed it, so their scores mean nothing.
  best_.reset();
  stage_scores_.clear();
  final_scores_.clear();
}

void Trainer::survey() {
  if (method_) weights_.variables.assign(point().begin(), point().end());
  const std::size_t count = std::max<std::size_t>(least_fresh_points, 3 * point_count());
  const double misfit_before = latest_.misfit.value_or(infinity);
  latest_ = sampler_.survey(*passes_, weights_.variables, count);
  if (sampler_.horizon() == 1 && latest_.residual <= options_.tolerance) confirm();
  const double misfit = latest_.misfit.value_or(0);
  misfit_settled_ = misfit <= options_.tolerance || misfit > 0.99 * misfit_before;
  unreviewed_steps_ = 0;
  stage_scores_.push_back(std::min(score(latest_), stage_scores_.empty() ? infinity : stage_scores_.back()));
  if (sampler_.horizon() < 1) return;
  reviewed_steps_.push_back(static_cast<double>(steps_));
  reviewed_residuals_.push_back(latest_.residual);
  done_ = latest_.residual <= options_.tolerance && misfit_settled_;
  if (done_ || !best_ || score(latest_) < score(best_->survey)) {
    best_ = {weights_, latest_, method_ ? loss() : not_a_number};
  }
}

void Trainer::restart(Weights weights, double damping) {
  use(std::move(weights));
  redraw();
  start_damped(damping);
}

// Returns false if there is no room.
bool Trainer::widen() {
  const std::size_t width = std::lround(widening * static_cast<double>(weights_.shape.widths[1]));
  if (shape_of(system_.problem, width).parameter_count() > most_weights) return false;
  restart(widened(system_, weights_, width, sampler_, random_), 10 * damped_->damping());
  final_scores_.push_back(stage_scores_.back());
  stage_scores_.clear();
  return true;
}

void Trainer::set_horizon(double share) {
  sampler_.set_horizon(std::min(share, 1.0));
  stage_scores_.clear();
  final_scores_.clear();
}

void Trainer::advance() {
  solved_ = weights_;
  solved_horizon_ = sampler_.horizon();
  set_horizon(solved_horizon_ + horizon_step_);
}

// Goes back to the last horizon that was reached, to try a shorter step from there.
bool Trainer::retreat() {
  if (!sampler_.time_axis() || horizon_step_ / 4 < least_horizon_step ||
      stage_scores_.back() < residual_to_retreat)
    return false;
  horizon_step_ /= 4;
  set_horizon(solved_horizon_ + horizon_step_);
  use(solved_);
  latest_ = sampler_.survey(*passes_, weights_.variables, least_fresh_points);
  restart(solved_, 1e-3);
  return true;
}

void Trainer::review(bool stuck) {
  survey();
  if (done_ || damped_ == nullptr) {
    done_ = done_ || stuck;
    return;
  }
  if (latest_.misfit > 0 && misfit_settled_) {
    const double residual = std::max(latest_.residual, options_.tolerance);
    data_weight_ = std::min(data_weight_, misfit_lead * residual / *latest_.misfit);
  }
  const bool whole = sampler_.horizon() == 1;
  if (!whole && latest_.residual < residual_to_advance) {
    advance();
  } else if (stuck || has_levelled(stage_scores_, 6, 0.7)) {
    if (retreat()) return;
    Vector by_width = final_scores_;
    by_width.push_back(stage_scores_.back());
    const bool futile = has_levelled(by_width, 3, 0.8);
    if (!futile && widen()) return;
    if (!whole) set_horizon(1);
    done_ = whole && (stuck || futile || has_levelled(stage_scores_, 12, 0.9));
  }
  if (rescale(weights_, latest_.spreads)) return restart(weights_, 1e-3);
  redraw();
  damped_->problem_changed();
}

Move Trainer::step() {
  while (!done_) {
    const Move move = method_->step();
    if (move == Move::overflowed) return move;
    if (move != Move::moved) {
      review(true);
      continue;
    }
    ++steps_;
    if (++unreviewed_steps_ >= (damped_ != nullptr ? review_steps : first_order_review_steps)) review(false);
    return move;
  }
  return Move::settled;
}

std::optional<double> Trainer::share_done() const {
  if (!best_) return {};
  const double share = std::log(best_->survey.residual) / std::log(options_.tolerance);
  // Each digit takes several times as long as the one before.
  return share > 0 ? std::pow(std::min(share, 1.0), 6) : 0;
}

const Candidate& Trainer::finish() {
  if (unreviewed_steps_ > 0 || !best_) {
    sampler_.set_horizon(1);
    survey();
  }
  return *best_;
}

Analysis Trainer::diagnosis() {
  method_.reset();
  latest_ = best_->survey;
  use(best_->weights);
  redraw();
  return curvature_at(*collocation_, weights_.variables);
}

}  // namespace thalweg::pde
