#include "diagnosis/newton_check.hpp"

#include <thalweg/base/random.hpp>

namespace thalweg {
namespace {

constexpr int most_polishing_steps = 8;

// Whether H⁻¹ turns the change of the gradient back into the move, on both sides of the point.
bool foretells(Sampler& sampler, const LocalModel& model, const Sample& point, ConstSpan direction,
               double width, double allowed_miss, Sample& trial) {
  const double length = width / relative_length(direction, model.sizes);
  for (const double side : {length, -length}) {
    step_from(trial.x, point.x, side, direction);
    if (!std::isfinite(sampler.loss_and_gradient(trial.x, trial.gradient))) return false;
    Vector& miss = trial.gradient;
    for (std::size_t i = 0; i < miss.size(); ++i)
      miss[i] = point.is_held(i) ? 0 : miss[i] - point.gradient[i];
    model.solve(miss);
    for (std::size_t i = 0; i < miss.size(); ++i) miss[i] -= trial.x[i] - point.x[i];
    if (!(relative_length(miss, model.sizes) <= allowed_miss * width)) return false;
  }
  return true;
}

// One step of inverse iteration. Returns the curvature of A along the new direction, roughly.
double soften(const LocalModel& model, Span direction) {
  const Vector& units = model.units;
  for (std::size_t i = 0; i < units.size(); ++i) direction[i] /= units[i];
  const double before = max_abs(direction);
  for (std::size_t i = 0; i < units.size(); ++i) direction[i] /= before * units[i];
  model.solve(direction);
  return 1 / relative_length(direction, units);
}

bool worth_taking(ConstSpan step, const Sample& point, double precision) {
  for (std::size_t i = 0; i < step.size(); ++i) {
    if (std::abs(step[i]) > precision * std::abs(point.x[i])) return true;
  }
  return false;
}

// However short beside the start, a step that would take much off the loss shows that the point is no
// minimum, unless rounding the parameters changes the loss as much.
bool promises_a_fall(const LocalModel& model, const Sample& point, double tolerance) {
  Vector step = point.gradient;
  model.solve(step);
  const double blur = tolerance * relative_length(point.x, model.units);
  return dot(step, point.gradient) > tolerance * std::abs(point.loss) + blur * blur;
}

// Newton steps with the one Hessian, for as long as each halves the error.
double polish(Sampler& sampler, const LocalModel& model, Sample& point, Vector& step, Sample& trial) {
  double error = relative_length(step, model.sizes);
  for (int count = 0; count < most_polishing_steps; ++count) {
    if (!worth_taking(step, point, sampler.gradient_precision())) break;
    for (std::size_t i = 0; i < step.size(); ++i) {
      const double next = point.x[i] - step[i];
      trial.x[i] = std::abs(next) < 1e-6 * std::abs(step[i]) ? 0 : next;
    }
    sampler.evaluate(trial);
    for (std::size_t i = 0; i < step.size(); ++i) {
      if (point.is_held(i) && !trial.is_held(i)) return error;
      step[i] = trial.gradient[i];
    }
    model.solve(step);
    const double next_error = relative_length(step, model.sizes);
    if (!trial.finite() || !(next_error < error / 2)) break;
    std::swap(point, trial);
    error = next_error;
    if (error < 10 * sampler.gradient_precision()) break;
  }
  return error;
}

}  // namespace

double tolerance_of(const Sampler& sampler) {
  return std::max(1e-6, std::sqrt(sampler.gradient_precision()));
}

std::optional<double> pin_down(Sampler& sampler, LocalModel& model, double hessian_accuracy, Sample& point,
                               double allowed_miss) {
  if (model.asymmetry == infinity || !model.factor()) return {};
  Vector step = point.gradient;
  model.solve(step);
  const double error = relative_length(step, model.sizes);
  if (!(error <= 100 * tolerance_of(sampler))) return {};

  Random random = sampler.random();
  Vector direction(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double part = random.uniform(-0.5, 0.5);
    direction[i] = point.is_held(i) ? 0 : (part + std::copysign(0.5, part)) * model.sizes[i];
  }
  if (max_abs(direction) == 0) return 0.0;
  // Wider than the differences that measured the Hessian, or it would only repeat them.
  const double width = std::max(16 * std::sqrt(sampler.gradient_precision()), 4 * error);
  Sample trial = point;
  if (!foretells(sampler, model, point, direction, width, allowed_miss, trial)) return {};
  // A random direction has too little of the gentlest one to show that its curvature is only an error.
  soften(model, direction);
  const double gentlest = soften(model, direction);
  if (!(gentlest > 1e3 * hessian_accuracy) &&
      !foretells(sampler, model, point, direction, width, allowed_miss, trial))
    return {};

  const double remaining = polish(sampler, model, point, step, trial);
  if (remaining <= tolerance_of(sampler) && !promises_a_fall(model, point, tolerance_of(sampler)))
    return remaining;
  return {};
}

}  // namespace thalweg
