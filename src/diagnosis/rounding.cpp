#include "diagnosis/rounding.hpp"

namespace thalweg {
namespace {

void nudge(Span x, const Sample& point, ConstSpan sizes, double share, Random& random) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double move = share * sizes[i] * random.uniform(-1, 1);
    x[i] = point.x[i] + (point.is_held(i) ? 0 : move);
  }
}

double noise_in_the_last_places(Sampler& sampler, const Sample& point, ConstSpan sizes, Random& random) {
  Vector x(point.size());
  const double near_underflow = sampler.precision() > epsilon ? 1e-36 : 1e-300;
  double noise = std::max(sampler.precision() * std::abs(point.loss), near_underflow);
  for (const double last_places : {2, 4, 8, 16}) {
    nudge(x, point, sizes, last_places * sampler.precision(), random);
    const double change = std::abs(sampler.loss(x) - point.loss);
    if (std::isfinite(change)) noise = std::max(noise, change);
  }
  return noise;
}

// A nudge in the last places leaves most roundings of a long sum as they were. A longer one draws them all
// anew, and the trapezoid rule takes the true change out. The limit keeps a kink from passing for noise.
double noise_of_a_long_sum(Sampler& sampler, const Sample& point, ConstSpan sizes, Random& random) {
  Vector x(point.size()), gradient(x);
  double noise = 0;
  for (int count = 0; count < 2; ++count) {
    nudge(x, point, sizes, std::sqrt(sampler.precision()) / 10, random);
    const double change = sampler.loss_and_gradient(x, gradient) - point.loss;
    add_scaled(x, -1, point.x);
    const double miss = std::abs(change - (dot(x, point.gradient) + dot(x, gradient)) / 2);
    if (miss <= 1e3 * sampler.precision() * std::abs(point.loss)) noise = std::max(noise, miss);
  }
  return noise;
}

}  // namespace

Rounding::Rounding(Sampler& sampler, const Sample& point, ConstSpan sizes, Vector curvatures)
    : sampler_(sampler), fine_sizes_(sizes.size()), curvatures_(std::move(curvatures)) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    fine_sizes_[i] = point.x[i] == 0 ? 1e-200 * sizes[i] : std::min(sizes[i], 1e3 * std::abs(point.x[i]));
  }
  Random random = sampler.random();
  noise_ = noise_in_the_last_places(sampler, point, fine_sizes_, random);
  if (sampler.has_gradient())
    noise_ = std::max(noise_, noise_of_a_long_sum(sampler, point, fine_sizes_, random));
  // The curvatures may be far off, and must not claim more noise than was seen.
  for (double& curvature : curvatures_) curvature = std::isfinite(curvature) ? curvature : 0;
  if (const double shake = shake_at(point.x); shake > noise_) scale(curvatures_, noise_ / shake);
}

// Far out, rounding the parameters shakes the loss more than it did at the point.
double Rounding::shake_at(ConstSpan x) const {
  const double precision = sampler_.precision();
  double shake = 0;
  for (std::size_t i = 0; i < x.size(); ++i)
    shake += curvatures_[i] * (precision * x[i]) * (precision * x[i]);
  return shake;
}

double Rounding::noise_at(ConstSpan x, double loss) const {
  const double shake = shake_at(x);
  return noise_ + sampler_.precision() * std::abs(loss) + shake +
         std::sqrt(shake) * std::sqrt(std::abs(loss));
}

}  // namespace thalweg
