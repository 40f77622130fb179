#include "diagnosis/kinks.hpp"

#include "diagnosis/newton_check.hpp"

namespace thalweg {

std::vector<std::size_t> kinked_parameters(Sampler& sampler, const Sample& point, ConstSpan sizes,
                                           double noise) {
  const std::size_t n = point.size();
  const double narrow = 0.1 * tolerance_of(sampler), wide = std::min(1e4 * narrow, 0.1);
  Random random = sampler.random();
  Vector direction(n), x(n), ahead(n), behind(n);
  for (std::size_t i = 0; i < n; ++i)
    direction[i] = point.is_held(i) ? 0 : std::copysign(sizes[i] * random.uniform(0.5, 1), random.normal());
  const auto jumps_across = [&](double gap) {
    step_from(x, point.x, gap, direction);
    double bend = sampler.loss_and_gradient(x, ahead) - point.loss;
    step_from(x, point.x, -gap, direction);
    bend += sampler.loss_and_gradient(x, behind) - point.loss;
    add_scaled(ahead, -1, behind);
    return std::pair(ahead, std::abs(bend));
  };
  const auto [near, near_bend] = jumps_across(narrow);
  const auto [far, far_bend] = jumps_across(wide);
  // Differences jump by their own errors too, so the loss itself must show the kink.
  if (!sampler.has_gradient() && near_bend <= 30 * (noise + std::pow(narrow / wide, 2) * far_bend)) return {};
  std::vector<std::size_t> kinked;
  for (std::size_t i = 0; i < n; ++i) {
    const double jump = std::abs(near[i]);
    if (!point.is_held(i) && jump > 30 * narrow / wide * std::abs(far[i]) &&
        jump * wide * sizes[i] > 1e3 * noise) {
      kinked.push_back(i);
    }
  }
  if (kinked.empty()) return {};
  // Among many slopes, some happen to cancel across the wide gap. Only at a kink does the jump not grow with
  // a narrow one.
  const Vector wider = jumps_across(10 * narrow).first;
  std::erase_if(kinked,
                [&, &near = near](std::size_t i) { return std::abs(wider[i]) > 5 * std::abs(near[i]); });
  return kinked;
}

}  // namespace thalweg
