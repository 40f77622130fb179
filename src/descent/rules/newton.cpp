#include "descent/rules/newton.hpp"

namespace thalweg {
namespace {

constexpr int most_trials = 60;
// Newton's method needs far fewer unless its Hessian is too rough, and then a check does better.
constexpr std::size_t most_steps = 1000;
constexpr std::size_t most_products = 500;

}  // namespace

Newton::Newton(Sampler& sampler, const Sample& from)
    : SampleStepper(sampler, from),
      second_(sampler),
      solver_(from.size()),
      sizes_(from.size()),
      weights_(from.size(), 1),
      reach_(from.size()),
      move_(from.size()),
      bent_(from.size()),
      slopes_(from.size()) {
  if (second_.affordable()) hessian_ = Matrix(from.size(), from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    reach_[i] = sampler.objective().quadratic ? 1e6 * sampler.unit(i) : sampler.unit(i);
  }
}

void Newton::measure() {
  for (std::size_t i = 0; i < sizes_.size(); ++i) sizes_[i] = sampler_.size(i, here_.x[i]);
  if (hessian_.rows() == 0) return;
  second_.measure(here_, sizes_, hessian_);
  for (double& entry : hessian_.values()) entry = std::isfinite(entry) ? entry : 0;
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    const double curvature =
        std::max(std::abs(hessian_(i, i)), 1e-3 * std::abs(here_.gradient[i]) / sizes_[i]);
    if (std::isnormal(curvature)) weights_[i] = std::sqrt(curvature);
  }
}

void Newton::bend(ConstSpan v, Span out) {
  hessian_.rows() > 0 ? multiply(out, hessian_, v) : second_.product(here_, sizes_, v, out);
}

// The fall of the loss over the fall that the model foretold for `move_`.
double Newton::gain_of_trial() {
  bend(move_, bent_);
  const double slope = dot(here_.gradient, move_), foretold = -slope - dot(move_, bent_) / 2;
  if (!there_.finite() || !(foretold > 0)) return 0;
  const double fall = here_.loss - there_.loss;
  if (std::abs(fall) > 4 * sampler_.precision() * std::abs(here_.loss)) return fall / foretold;
  // Lost in rounding, so by the trapezoid rule on the slopes.
  return norm(there_.gradient) < norm(here_.gradient) || dot(there_.gradient, move_) < slope
             ? -(slope + dot(there_.gradient, move_)) / 2 / foretold
             : 0;
}

Move Newton::advance() {
  if (done_) return Move::settled;
  measure();
  const std::size_t n = here_.size();
  const auto weighted_norm = [&](const Vector& move) {
    for (std::size_t i = 0; i < n; ++i) bent_[i] = here_.is_held(i) ? 0 : weights_[i] * move[i];
    return norm(bent_);
  };
  const auto weighted_product = [&](ConstSpan v, Span out) {
    for (std::size_t i = 0; i < n; ++i) move_[i] = v[i] / weights_[i];
    bend(move_, out);
    for (std::size_t i = 0; i < n; ++i) out[i] /= weights_[i];
  };
  for (std::size_t i = 0; i < n; ++i) slopes_[i] = here_.gradient[i] / weights_[i];
  double radius = std::max(weighted_norm(reach_), 1e-8 * weighted_norm(sizes_));
  for (int trial = 0; trial < most_trials; ++trial) {
    const double share = hessian_.rows() > 0 ? 1e-12 : 1e-4;
    solver_.solve(weighted_product, slopes_, {radius, share, std::min(3 * n + 10, most_products)});
    for (std::size_t i = 0; i < n; ++i) there_.x[i] = here_.x[i] + solver_.step()[i] / weights_[i];
    if (there_.x == here_.x || !all_finite(there_.x)) break;
    sampler_.evaluate(there_);
    step_from(move_, there_.x, -1, here_.x);
    const double gain = gain_of_trial(), length = norm(solver_.step());
    radius = gain > 0.75 ? std::max(radius, 3 * length) : (gain > 0.25 ? radius : length / 4);
    if (!(gain > 1e-4)) continue;
    const double stretch = std::min(radius / weighted_norm(move_), 1e3);
    for (std::size_t i = 0; i < n; ++i) reach_[i] = stretch * move_[i];
    accept();
    done_ = barely_moved(negligible_move_) || ++steps_ == most_steps;
    return Move::moved;
  }
  return Move::settled;
}

}  // namespace thalweg
