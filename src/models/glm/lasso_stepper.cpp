#include "models/glm/lasso_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/lasso_model.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t smallest_set = 128;
// Operations that one step may spend on factoring the support again as it shrinks.
constexpr double most_root_work = 1e9;

}  // namespace

bool too_many_in_use(const Problem& problem, ConstSpan theta) {
  if (problem.size() <= most_dense_coefficients) return false;
  const auto in_use = std::ranges::count_if(theta, [](double value) { return value != 0; });
  return std::cmp_greater(in_use, most_dense_coefficients / 4 * (problem.design.sparse() ? 1 : 3));
}

LassoStepper::LassoStepper(Problem& problem, Vector start, bool near)
    : ModelStepper(problem, std::move(start)), near_(near), stride_(Sample::stride_for(problem)) {}

// With only a bound and no penalty, a wide design can fit exactly in many ways. Every slope is then rounding.
bool LassoStepper::is_exact() const {
  const double rounding = std::max(1e-11 * problem_.unit(), 100 * epsilon * std::abs(problem_.targets.mean));
  return problem_.quadratic() && !problem_.penalised() && here_.loss <= rounding * rounding &&
         problem_.targets.rows <= static_cast<double>(problem_.size());
}

Indices LassoStepper::working_set() const {
  // One Hessian of everything costs less than the several that a growing set needs, if it is cheap.
  const double passes = hessian_cost(problem_.likelihood, problem_.size()) / problem_.likelihood.pass_cost();
  if (problem_.size() <= smallest_set || (stride_ > 1 && problem_.size() <= most_dense_coefficients &&
                                          passes < 6.0 * static_cast<double>(stride_))) {
    return problem_.free_coefficients();
  }
  Indices chosen, waiting;
  for (const std::size_t j : problem_.free_coefficients()) {
    const Kink kink = problem_.l1[j];
    if (here_.theta[j] != 0 || !kink.exists()) {
      chosen.push_back(j);
    } else if (kink.above == 0 || kink.slack(here_.gradient[j]) < kink.above / 2) {
      waiting.push_back(j);
    }
  }
  const std::size_t room = std::clamp(chosen.size(), smallest_set, most_dense_coefficients / 4);
  if (waiting.size() > room) {
    const auto slack = [&](std::size_t j) { return problem_.l1[j].slack(here_.gradient[j]); };
    std::ranges::nth_element(waiting, waiting.begin() + static_cast<std::ptrdiff_t>(room), {}, slack);
    waiting.resize(room);
  }
  chosen.insert(chosen.end(), waiting.begin(), waiting.end());
  std::ranges::sort(chosen);
  return chosen;
}

bool LassoStepper::covers_every_slope() const {
  auto slot = hessian_->slots.others.begin();
  for (std::size_t j = 0; j < slope_.size(); ++j) {
    if (slot != hessian_->slots.others.end() && *slot == j) {
      ++slot;
    } else if (slope_[j] != 0) {
      return false;
    }
  }
  return true;
}

Likelihood& LassoStepper::model_rows() {
  if (!sampled_) return problem_.likelihood;
  return (sample_ ? *sample_ : sample_.emplace(problem_, stride_)).problem().likelihood;
}

void LassoStepper::build() {
  Indices set = working_set();
  const std::size_t size = set.size();
  // The whole Hessian of a linear model ends the run in one step, so it may cost more.
  const double passes = hessian_cost(problem_.likelihood, size) / problem_.likelihood.pass_cost();
  sampled_ = stride_ > 1 && passes > (problem_.quadratic() ? 6 : 2);
  hessian_ = hessian_of(problem_, model_rows(), here_.theta, {std::move(set)});
  model_ = hessian_->matrix;
  kinks_.resize(size);
  for (std::size_t a = 0; a < size; ++a) {
    const std::size_t j = hessian_->slots.others[a];
    if (sampled_ && !(model_(a, a) > 0) && slope_[j] != 0) {
      stride_ = 1;
      return build();
    }
    for (std::size_t b = 0; b < a; ++b) model_(b, a) = model_(a, b);
    kinks_[a] = problem_.l1[j];
  }
  model_gradient_.resize(size);
  goal_.resize(size);
  model_theta_ = here_.theta;
  note_new_model();
}

double LassoStepper::sharpening_cost() const {
  if (problem_.quadratic() && !sampled_) return infinity;
  const bool again =
      sampled_ && !problem_.quadratic() && first_decrement_of_model() > 0.02 * hessian_->row_curvature;
  const double summing =
      hessian_cost(problem_.likelihood, goal_.size()) / static_cast<double>(again ? stride_ : 1);
  // A step by the old model costs more than a pass, as it solves the model and updates it.
  const auto entries = static_cast<double>(goal_.size() * goal_.size());
  return (summing + 20 * entries) / (problem_.likelihood.pass_cost() + 10 * entries);
}

bool LassoStepper::sharpen() {
  if (needs_root_ && !std::exchange(aims_by_root_, true)) return true;
  const bool stale = !problem_.quadratic() && !model_is_fresh();
  if (!stale && !sampled_) return false;
  if (!stale || first_decrement_of_model() <= 0.02 * hessian_->row_curvature) stride_ = 1;
  build();
  return true;
}

Indices LassoStepper::support() const {
  Indices moving = hessian_->slots.others;
  std::erase_if(moving, [&](std::size_t j) { return rests_at_zero(j); });
  return moving;
}

// Moves `goal_` by the Newton step of the support. A coefficient that reaches zero stays there, and the
// others go on with what is left of the slope.
void LassoStepper::aim_by_root() {
  const Hessian root = root_of(problem_, problem_.likelihood, here_.theta, support());
  const Indices& set = hessian_->slots.others;
  Flags stays(problem_.size());
  Vector back;
  const auto room = [&](std::size_t a) {
    const std::size_t j = set[a];
    const double side = here_.theta[j] != 0 ? here_.theta[j] : -slope_[j];
    return problem_.l1[j].exists() && side * back[j] > 0 ? std::max(goal_[a] / back[j], 0.0) : infinity;
  };
  const double solve_cost = std::pow(static_cast<double>(root.slots.others.size()), 3);
  for (double left = 1, spent = 0; left > 0 && (left == 1 || spent < most_root_work); spent += solve_cost) {
    back = slope_;
    Factor(problem_, root.without(stays)).solve(back);
    double length = left;
    for (std::size_t a = 0; a < set.size(); ++a) length = std::min(length, room(a));
    for (std::size_t a = 0; a < set.size(); ++a) {
      stays[set[a]] = stays[set[a]] || room(a) == length;
      goal_[a] = stays[set[a]] ? 0 : goal_[a] - length * back[set[a]];
    }
    left -= length;
  }
}

double LassoStepper::aim() {
  if (!hessian_ || (!model_is_fresh() && !covers_every_slope() && !is_exact())) build();
  if (is_exact()) return 0;
  const Indices& set = hessian_->slots.others;
  for (std::size_t a = 0; a < set.size(); ++a) {
    model_gradient_[a] = here_.gradient[set[a]];
    goal_[a] = here_.theta[set[a]];
  }
  if (aims_by_root_) {
    aim_by_root();
  } else {
    minimise_lasso_model(model_, kinks_, model_gradient_, goal_, thorough_ ? 0 : goal() / 10);
  }
  std::ranges::fill(direction_, 0.0);
  double slope = 0;
  for (std::size_t a = 0; a < set.size(); ++a) {
    const double from = here_.theta[set[a]], move = direction_[set[a]] = goal_[a] - from;
    // Where the sign stays, the two terms cancel before they are multiplied, which keeps the digits.
    slope += from * goal_[a] > 0
                 ? slope_[set[a]] * move
                 : here_.gradient[set[a]] * move + (kinks_[a].penalty(goal_[a]) - kinks_[a].penalty(from));
  }
  return std::abs(slope);
}

bool LassoStepper::advance() {
  const auto place = [&](double length, Span theta) { step_from(theta, here_.theta, length, direction_); };
  // Only the whole step lands on the zeros, so a slope that is still downhill must not lengthen it.
  const auto slope = [&](double length) {
    double total = 0;
    for (const std::size_t j : hessian_->slots.others) {
      const double midway = here_.theta[j] + 0.999 * length * direction_[j];
      total += (trial_.gradient[j] + problem_.l1[j].slope(midway)) * direction_[j];
    }
    return std::max(total, 0.0);
  };
  if (!search(place, slope)) return false;
  if (sampled_ || !problem_.quadratic()) learn_from_step();
  return true;
}

// H <- H + y yᵀ / yᵀs − H s sᵀH / sᵀH s
void LassoStepper::learn_from_step() {
  const Indices& set = hessian_->slots.others;
  Vector& change = model_gradient_;
  Vector move(set.size());
  for (std::size_t a = 0; a < set.size(); ++a) {
    move[a] = here_.theta[set[a]] - trial_.theta[set[a]];
    change[a] = here_.gradient[set[a]] - trial_.gradient[set[a]];
  }
  Vector& expected = goal_;
  multiply(expected, model_, move);
  const double seen = dot(change, move), foreseen = dot(expected, move);
  // A change that is out of all proportion is rounding.
  if (!(seen > 1e-3 * foreseen && foreseen > 1e-3 * seen && foreseen > 1e-24 * unit_decrement())) return;
  for (std::size_t a = 0; a < set.size(); ++a) {
    add_scaled(model_.row(a), change[a] / seen, change);
    add_scaled(model_.row(a), -expected[a] / foreseen, expected);
  }
}

double LassoStepper::unit_decrement() const {
  const double unit = problem_.unit() / (sampled_ ? static_cast<double>(stride_) : 1);
  return hessian_->row_curvature * unit * unit;
}

// Adding one number to a column's coefficients in all classes changes no probability, and if half of them
// have each sign it changes no L1 penalty either. Of each such column, this gives the stiffest coefficient.
// A factor would have to guess these floors from pivots that are all rounding.
Indices LassoStepper::level_shifts() const {
  const std::size_t width = problem_.design.width();
  if (problem_.likelihood.outputs() == 1 || problem_.options.l2 > 0 || problem_.user_kink.below == infinity)
    return {};
  const Vector diagonal = hessian_->diagonal(problem_.size());
  Indices stiffest;
  for (std::size_t column = 1; column < width; ++column) {
    std::size_t best = column, positive = 0, negative = 0;
    for (std::size_t j = column; j < problem_.size(); j += width) {
      const double side = here_.theta[j] != 0 ? here_.theta[j] : -slope_[j];
      positive += side > 0 ? 1 : 0;
      negative += side < 0 ? 1 : 0;
      if (diagonal[j] > diagonal[best]) best = j;
    }
    if (positive == negative && 2 * positive == problem_.likelihood.outputs()) stiffest.push_back(best);
  }
  return stiffest;
}

Check LassoStepper::check() {
  if (is_exact())
    return {std::min(std::sqrt(here_.loss) / problem_.unit(), Check::tolerance), Check::Basis::exact};
  Check check = check_support();
  thorough_ = thorough_ || !check.passed();
  return check;
}

// An L2 penalty leaves no floor flat. One that looks so has a curvature that the Hessian has rounded away.
Check LassoStepper::check_by_root() {
  Indices moving = support();
  if (!root_is_affordable(problem_.likelihood, moving.size())) return {.blunt = true};
  Factor factor(problem_, root_of(problem_, problem_.likelihood, here_.theta, std::move(moving)));
  Check check = check_by_factor(problem_, here_, slope_, factor, {problem_.likelihood, 1, here_.theta});
  // Standard errors are vast along such a floor, so the check alone would pass far from its lowest point.
  Vector step = slope_;
  factor.solve(step);
  for (const std::size_t j : hessian_->slots.others) {
    if (step[j] == 0) continue;
    const double unit = problem_.unit() * std::sqrt(factor.row_curvature() / factor.diagonal()[j]);
    const double share = std::abs(step[j]) / std::max(std::abs(here_.theta[j]), unit);
    if (!aims_by_root_ || !is_stuck()) check.error = std::max(check.error, share);
    if (share > Check::tolerance) check.open.push_back(j);
  }
  needs_root_ = needs_root_ || !check.passed();
  check.blunt = check.blunt || needs_root_ != aims_by_root_;
  return check;
}

// What is left of the Newton step could pull a zero out of its rest. That zero may be the near twin of a
// column in use, and take all of its coefficient, so the run needs more digits to tell.
bool LassoStepper::a_zero_is_in_doubt(Factor& factor) const {
  Vector slope = slope_;
  const double left = factor.inverse_form(slope);
  if (is_stuck() || left <= 1e-24 * unit_decrement()) return false;
  const Vector diagonal = hessian_->diagonal(problem_.size());
  return std::ranges::any_of(hessian_->slots.others, [&](std::size_t j) {
    return rests_at_zero(j) && problem_.l1[j].slack(here_.gradient[j]) < 2 * std::sqrt(left * diagonal[j]);
  });
}

// A zero whose gradient is within its penalty is where it should be. The others get the usual bound.
Check LassoStepper::check_support() {
  if (!covers_every_slope()) return {};
  Flags left_out(problem_.size());
  for (std::size_t j = 0; j < left_out.size(); ++j) left_out[j] = rests_at_zero(j);
  const Indices shifts = level_shifts();
  for (const std::size_t j : shifts) left_out[j] = true;
  Factor factor(problem_, hessian_->without(left_out));
  const Indices open = factor.suspects();
  if (!open.empty() && sampled_) return {.blunt = true};
  if (needs_root_ || (!open.empty() && problem_.options.l2 > 0)) return check_by_root();
  double open_decrement = 0;
  for (const std::size_t j : open) {
    left_out[j] = true;
    if (slope_[j] != 0) open_decrement += slope_[j] * slope_[j] / factor.diagonal()[j];
  }
  if (!open.empty()) factor = Factor(problem_, hessian_->without(left_out));
  Check check = check_by_factor(problem_, here_, slope_, factor,
                                {model_rows(), sampled_ ? static_cast<double>(stride_) : 1, model_theta_});
  // Along a flat floor nothing but rounding may be left of the slope.
  if (!open.empty()) check.error = std::max(check.error, 1e5 * std::sqrt(open_decrement / unit_decrement()));
  if (check.passed() && a_zero_is_in_doubt(factor)) return {};
  check.open = open;
  check.open.insert(check.open.end(), shifts.begin(), shifts.end());
  return check;
}

}  // namespace thalweg::glm
