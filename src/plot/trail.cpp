#include <thalweg/plot/trail.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <thalweg/diagnosis/rate_model.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::plot {
namespace {

std::optional<Vector> bottom_of(const Objective& objective, const Survey& survey, const Result& result,
                                double seconds) {
  if (result.outcome == Outcome::converged) return result.parameters;
  if (flew_off(result) || result.outcome == Outcome::invalid_start) return survey.minimum;
  const std::optional<Vector> own = bottom_from(objective, result.parameters, seconds);
  return own ? own : survey.minimum;
}

}  // namespace

std::optional<std::size_t> Trail::arrival(double distance) const {
  std::size_t step = distances.size();
  while (step > 0 && distances[step - 1] <= distance) --step;
  return step < distances.size() ? std::optional(step) : std::nullopt;
}

std::optional<std::size_t> Trail::gradient_stop(double tolerance) const {
  for (std::size_t step = 0; step < gradients.size(); ++step) {
    if (norm(gradients[step]) <= tolerance) return step;
  }
  return {};
}

std::optional<std::size_t> Trail::loss_change_stop(double tolerance) const {
  for (std::size_t step = 1; step < result.losses.size(); ++step) {
    if (std::abs(result.losses[step] - result.losses[step - 1]) <= tolerance) return step;
  }
  return {};
}

Trail trace(const Objective& objective, const Survey& survey, Options options) {
  Trail trail;
  const Vector unknown(survey.start.size(), not_a_number);
  options.record_path = true;
  options.on_step = [&](const Progress& progress) {
    trail.gradients.resize(progress.step + 1, unknown);
    std::ranges::copy(progress.gradient, trail.gradients.back().begin());
  };
  trail.result = minimize(objective, survey.start, options);
  const std::vector<Vector>& path = trail.result.path;
  trail.gradients.resize(path.size(), unknown);
  trail.bottom = bottom_of(objective, survey, trail.result, options.stop.seconds.value_or(10));

  Vector error(unknown.size());
  for (std::size_t step = 0; step < path.size(); ++step) {
    step_from(error, path[step], -1, trail.bottom ? *trail.bottom : unknown);
    trail.distances.push_back(norm(error));
    const double cosine = dot(error, trail.gradients[step]) / norm(error) / norm(trail.gradients[step]);
    trail.miss_angles.push_back(std::acos(std::clamp(cosine, -1.0, 1.0)) * 180 / std::numbers::pi);
  }
  if (chosen_method(options) == "gd" && options.rate && options.schedule == Schedule::constant &&
      trail.bottom && !flew_off(trail.result)) {
    const Vector curvatures = curvature_at(objective, trail.result.parameters).values;
    if (curvatures.empty() || curvatures.back() <= 0) return trail;
    const RateModel model(options);
    const double stiffest = model.factor(*options.rate, curvatures.back());
    trail.regime = regime_of(stiffest);
    const double gentlest = model.factor(*options.rate, curvatures.front());
    trail.gentlest_is_slowest = stiffest > -1 && gentlest >= std::abs(stiffest);
    trail.crawls = trail.gentlest_is_slowest && gentlest > 0.9;
  }
  return trail;
}

}  // namespace thalweg::plot
