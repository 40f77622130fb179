#include "diagnosis/figures.hpp"

#include "descent/second_derivatives.hpp"

namespace thalweg {
namespace {

constexpr std::size_t most_shares = 8;
constexpr double least_share = 0.01;

std::vector<Share> shares_of(ConstSpan direction, const Options& options, const std::vector<Group>& groups) {
  Vector parts(groups.empty() ? direction.size() : groups.size());
  for (std::size_t k = 0, first = 0; k < parts.size(); ++k) {
    const ConstSpan run = direction.subspan(first, groups.empty() ? 1 : groups[k].size);
    parts[k] = dot(run, run);
    first += run.size();
  }
  std::vector<Share> shares;
  while (shares.size() < most_shares) {
    const auto largest = std::ranges::max_element(parts);
    if (!(*largest > 0) || (!shares.empty() && *largest < least_share)) break;
    const auto k = static_cast<std::size_t>(largest - parts.begin());
    shares.push_back(
        {groups.empty() ? parameter_name(options.names, k) : groups[k].name, std::exchange(*largest, 0)});
  }
  return shares;
}

}  // namespace

Curvature curvature_of(const Spectrum& spectrum, const RateModel& model, const Options& options,
                       const std::vector<Group>& groups) {
  if (spectrum.values.empty()) return {};
  Curvature curvature{
      .min = spectrum.values.front(),
      .max = spectrum.values.back(),
      .min_is_bound = !spectrum.complete,
      .stiffest = shares_of(spectrum.vectors.row(spectrum.values.size() - 1), options, groups),
      .gentlest = shares_of(spectrum.vectors.row(0), options, groups)};
  if (curvature.min > 0) curvature.condition_number = curvature.max / curvature.min;
  if (curvature.max > 0) curvature.rate_limit = model.limit(curvature.max);
  if (curvature.max > 0 && curvature.min >= 0) {
    // A flat direction needs no steps.
    const double gentlest = *std::ranges::find_if(spectrum.values, [](double value) { return value > 0; });
    curvature.best_rate = model.best_rate(gentlest, curvature.max);
  }
  return curvature;
}

Analysis analysis_of(const Sample& at, const Spectrum& spectrum, const Options& options,
                     const std::vector<Group>& groups) {
  const RateModel model(options);
  Analysis analysis{.loss = at.loss,
                    .gradient = at.gradient,
                    .curvature = curvature_of(spectrum, model, options, groups),
                    .rate = options.rate,
                    .products = spectrum.products};
  if (options.rate && !spectrum.values.empty()) {
    for (const double curvature : spectrum.values)
      analysis.factors.push_back(model.factor(*options.rate, curvature));
    analysis.regime = regime_of(analysis.factors.back());
  }
  return analysis;
}

Vector curved_part(const Spectrum& spectrum, ConstSpan offset) {
  Vector part(offset.begin(), offset.end());
  for (std::size_t k = 0; k < spectrum.values.size(); ++k) {
    if (spectrum.values[k] <= 0)
      add_scaled(part, -dot(spectrum.vectors.row(k), offset), spectrum.vectors.row(k));
  }
  return part;
}

Vector offset_from_bottom(const Spectrum& spectrum, ConstSpan gradient) {
  Vector offset(gradient.size());
  for (std::size_t k = 0; k < spectrum.values.size(); ++k) {
    const ConstSpan direction = spectrum.vectors.row(k);
    if (spectrum.values[k] > 0) add_scaled(offset, dot(direction, gradient) / spectrum.values[k], direction);
  }
  return offset;
}

std::optional<std::size_t> steps_until(const Spectrum& spectrum, const RateModel& model, double rate,
                                       ConstSpan offset, ConstSpan within) {
  if (spectrum.values.empty() || !spectrum.complete || !spectrum.stretch.empty()) return {};
  Vector along(spectrum.values.size()), error(offset.size());
  multiply(along, spectrum.vectors, offset);
  const auto arrived = [&](std::size_t steps) {
    std::ranges::fill(error, 0);
    for (std::size_t k = 0; k < along.size(); ++k) {
      if (along[k] != 0)
        add_scaled(error, along[k] * model.left_after(rate, spectrum.values[k], steps),
                   spectrum.vectors.row(k));
    }
    return relative_length(error, within) <= 1;
  };
  // Step by step while swings may matter, and then by doubling and halving.
  const std::size_t one_by_one =
      std::clamp<std::size_t>(1'000'000 / (offset.size() * (offset.size() + 50)), 16, 2000);
  for (std::size_t steps = 0; steps <= one_by_one; ++steps) {
    if (arrived(steps)) return steps;
  }
  std::size_t early = one_by_one, late = 2 * early;
  for (; !arrived(late); late *= 2) {
    if (late > std::size_t{1} << 52) return {};
    early = late;
  }
  while (late - early > 1) {
    const std::size_t middle = early + (late - early) / 2;
    (arrived(middle) ? late : early) = middle;
  }
  return late;
}

}  // namespace thalweg
