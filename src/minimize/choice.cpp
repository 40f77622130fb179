#include "minimize/choice.hpp"

#include <unordered_map>

#include <thalweg/diagnosis/rate_model.hpp>

#include "descent/rules/bfgs.hpp"
#include "descent/rules/lbfgs.hpp"
#include "diagnosis/estimated_units.hpp"
#include "diagnosis/local_model.hpp"
#include "diagnosis/spectrum.hpp"

namespace thalweg {
namespace {

// Up to here a Hessian at the start costs less than the steps that it saves.
constexpr std::size_t few_parameters = 50;
constexpr std::size_t most_for_dense_steps = 1000;
// Between these steps a run leaves the curvature of its start behind. Units that are sharp are kept up to
// date after that too.
constexpr std::size_t first_step_for_new_units = 12;
constexpr std::size_t last_step_for_new_units = 48;

// The gradient of a formula costs no more than a pass over the history, so more and cheaper steps are
// quicker.
std::size_t pairs_for(const Objective& objective) {
  const bool is_formula = objective.exact && objective.hessian;
  return is_formula ? LbfgsMemory::default_pairs / 2 : LbfgsMemory::default_pairs;
}

Choice measured_bfgs(Sampler& sampler, SecondDerivatives& second, const Sample& from) {
  const Vector sizes = spans_at(sampler, from.x);
  Vector step(from.size());
  // At the start the gradient, and so its rounding, is large: that needs wider differences than a check.
  LocalModel model(second, from, from.x == sampler.start().x ? sizes : sizes_at(sampler, from.x));
  auto [inverse, shift] = model.inverse();
  multiply(step, inverse, from.gradient);
  if (!all_finite(step)) return {"bfgs", std::make_unique<Bfgs>(sampler, from)};
  // A long first step can leave the valley that the start was chosen for. The search may still lengthen it.
  const bool trusted = sampler.objective().quadratic && shift == 0;
  const double length = trusted ? 1 : std::min(1.0, 1 / relative_length(step, sizes));
  Choice choice{"bfgs", std::make_unique<Bfgs>(sampler, from, std::move(inverse), length)};
  if (shift == 0 && !sampler.has_curvature() && sampler.bounds().empty())
    choice.learnt.hessian = std::move(model);
  return choice;
}

// Parameters with the same value and slope move as one, and cost the steps of one, unless the noise of an
// estimate gives them different units.
Vector shared_among_twins(Vector units, const Sample& at) {
  std::unordered_map<double, std::size_t> first_with_slope;
  constexpr std::size_t most_kinds = 64;  // More would save no steps.
  for (std::size_t i = 0; i < units.size() && first_with_slope.size() <= most_kinds; ++i) {
    const std::size_t first = first_with_slope.try_emplace(at.gradient[i], i).first->second;
    const bool within_noise = std::max(units[i] / units[first], units[first] / units[i]) < 2;
    if (within_noise && at.gradient[i] != 0 && at.x[i] == at.x[first]) units[i] = units[first];
  }
  return units;
}

// Dense steps cost n² each, so the more parameters, the longer it pays to wait.
std::size_t steps_before_dense(const Sampler& sampler, const SecondDerivatives& second) {
  const std::size_t n = sampler.start().size();
  if (second.affordable() && sampler.objective().hessian) return n;
  const bool possible = second.affordable() || (sampler.has_gradient() && n <= most_for_dense_steps);
  return possible ? n * n / 30 : SIZE_MAX;
}

}  // namespace

Choice automatic_stepper(Sampler& sampler, const Sample& from, bool in_trouble) {
  sampler.measure_units();
  SecondDerivatives second(sampler);
  const Objective& objective = sampler.objective();
  const bool pays = from.size() <= few_parameters || in_trouble || (objective.hessian && objective.quadratic);
  if (second.affordable() && pays) return measured_bfgs(sampler, second, from);
  EstimatedUnits estimate(second, from, sizes_at(sampler, from.x), sampler.random());
  Choice choice{"lbfgs"};
  if (estimate.changed) choice.learnt.units = shared_among_twins(std::move(estimate.units), from);
  choice.stepper = make_lbfgs(sampler, from, choice.learnt.units, pairs_for(objective));
  choice.patience = first_step_for_new_units;
  return choice;
}

bool think_again(Sampler& sampler, Choice& choice, std::size_t steps) {
  const Sample& here = choice.stepper->here();
  SecondDerivatives second(sampler);
  const std::size_t dense_from = steps_before_dense(sampler, second);
  if (steps >= dense_from) {
    choice = measured_bfgs(sampler, second, here);
    return true;
  }
  Vector& units = choice.learnt.units;
  EstimatedUnits estimate(second, here, sizes_at(sampler, here.x), sampler.random(), units);
  const std::size_t later = (estimate.sharp ? 2 : 4) * steps;
  const bool following = estimate.sharp && (estimate.changed || !units.empty());
  choice.patience = later <= last_step_for_new_units || following ? std::min(later, dense_from) : dense_from;
  if (!estimate.changed || !(estimate.sharp || estimate.mixed)) return false;
  units = shared_among_twins(std::move(estimate.units), here);
  choice.stepper = make_lbfgs(sampler, here, units, pairs_for(sampler.objective()));
  return true;
}

bool choose_rate(Sampler& sampler, Options& options) {
  const Sample& start = sampler.start();
  sampler.measure_units();
  double length = 0;
  for (std::size_t i = 0; i < start.size(); ++i)
    length += sampler.unit(i) / static_cast<double>(start.size());
  if (options.method == "adam") {
    options.rate = 0.05 * length;  // Its rate is a length, not the inverse of a curvature.
    return true;
  }
  const Spectrum spectrum = spectrum_at(sampler, start, few_parameters);
  const double gentlest = spectrum.values.empty() ? 0 : spectrum.values.front();
  const double stiffest = spectrum.values.empty() ? 0 : spectrum.values.back();
  if (sampler.objective().quadratic && spectrum.complete && gentlest > 0 && options.bounds.empty()) {
    // Polyak's choice, at which the two ends of the spectrum are critically damped.
    const double root = (std::sqrt(stiffest / gentlest) - 1) / (std::sqrt(stiffest / gentlest) + 1);
    if (options.method == "momentum" && !options.momentum && root < 1) options.momentum = root * root;
    // With a huge condition number the best rate is at the limit, where the stiffest direction never settles.
    const RateModel model(options);
    options.rate = std::min(model.best_rate(gentlest, stiffest), 0.999 * model.limit(stiffest));
    return false;
  }
  double curvature = std::max(stiffest, -gentlest);
  if (!sampler.objective().quadratic || curvature == 0)
    curvature = std::max(curvature, norm(start.gradient) / length);
  options.rate = std::isnormal(curvature) ? 1 / curvature : 1;
  return true;
}

}  // namespace thalweg
