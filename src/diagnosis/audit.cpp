#include "diagnosis/audit.hpp"

#include <fmt/core.h>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/options.hpp>

#include "diagnosis/newton_check.hpp"

namespace thalweg {
namespace {

constexpr std::size_t most_named = 8;

struct Estimate {
  double slope;
  double doubt;  ///< From bending, a kink and rounding.
};

class Auditor {
 public:
  Auditor(Sampler& sampler, const Sample& at)
      : sampler_(sampler), at_(at), direction_(at.size()), x_(at.size()), gradient_(at.size()) {}

  // The loss's own slope along a random mixture of these parameters, if it is clearly not the gradient's.
  std::optional<double> other_slope(Range range) {
    Random random = sampler_.random(range.begin);
    for (std::size_t i = 0; i < direction_.size(); ++i) {
      const double size = sampler_.span(i, at_.x[i]), x = at_.x[i];
      const double room = std::min(x - sampler_.bounds().low(i), sampler_.bounds().high(i) - x);
      direction_[i] = i >= range.begin && i < range.end ? std::min(size, room) * random.uniform(0.5, 1) : 0;
    }
    // One wrong slope is diluted by all the others.
    harmless_shift_ = tolerance_of(sampler_) / static_cast<double>(std::min<std::size_t>(range.size(), 30));
    const double claimed = dot(direction_, at_.gradient);
    if (agrees_at_a_glance(claimed)) return {};
    std::optional<Estimate> last;
    int confirmations = 0;
    // It must disagree, and agree with itself, at three lengths in a row, and agree with the gradient at
    // none.
    for (double length = std::cbrt(sampler_.precision()); length > 8 * sampler_.precision(); length /= 8) {
      const Estimate now = estimate(length);
      if (std::abs(now.slope - claimed) <= now.doubt + 1e-4 * std::abs(claimed)) return {};
      const bool steady = last && 10 * std::abs(now.slope - last->slope) < std::abs(now.slope - claimed);
      confirmations = steady && now.slope != 0 ? confirmations + 1 : 0;
      if (steady && now.slope == 0 && std::abs(claimed) * length > 1e-7 * std::abs(at_.loss))
        confirmations = at_.loss != 0 ? 2 : 0;
      if (confirmations == 2) {
        const double slope = now.slope / (range.size() == 1 ? direction_[range.begin] : 1);
        return agrees_close_up() ? std::nullopt : std::optional(slope);
      }
      last = now;
    }
    return {};
  }

 private:
  // By the trapezoid rule, the loss changes over a short step by the mean of the slopes at its ends.
  bool agrees_at_a_glance(double claimed) {
    const double length = std::cbrt(sampler_.precision());
    const auto [rise, far] = visit(length);
    const double doubt = rounding() / length + 1e-4 * (std::abs(claimed) + std::abs(far));
    return std::isfinite(doubt) && std::abs(rise / length - (claimed + far) / 2) <= doubt;
  }

  // Next to a pole at zero, only steps that are small beside the parameters themselves see the true slope.
  bool agrees_close_up() {
    for (std::size_t i = 0; i < direction_.size(); ++i)
      direction_[i] = std::min(direction_[i], std::abs(at_.x[i]));
    const double claimed = dot(direction_, at_.gradient);
    const Estimate close = estimate(std::cbrt(sampler_.precision()));
    return std::abs(close.slope - claimed) + close.doubt < 1e-4 * std::abs(claimed);
  }

  Estimate estimate(double length) {
    const auto [ahead, slope_ahead] = visit(length);
    const auto [behind, slope_behind] = visit(-length);
    const double bend = std::abs(ahead + behind) / length;
    // Where the slope changes evenly, bending cancels, and an error matters if it moves the minimum.
    const double uneven = std::abs(slope_ahead + slope_behind - 2 * dot(direction_, at_.gradient));
    const double doubt = std::fmin(bend / 2, uneven + harmless_shift_ * bend / length);
    return {(ahead - behind) / (2 * length), doubt + rounding() / length};
  }

  // The rise of the loss that far along, and the slope that the gradient gives there.
  std::pair<double, double> visit(double length) {
    step_from(x_, at_.x, length, direction_);
    const double rise = sampler_.loss_and_gradient(x_, gradient_) - at_.loss;
    return {rise, dot(direction_, gradient_)};
  }

  // Near underflow, the terms of a loss and of its gradient vanish at different points.
  double rounding() const { return 8 * sampler_.precision() * std::abs(at_.loss) + 1e-290; }

  Sampler& sampler_;
  const Sample& at_;
  Vector direction_;
  Vector x_;
  Vector gradient_;
  double harmless_shift_ = 0;  ///< Of the minimum, in multiples of the direction.
};

// Differences need room on both sides, and a wrong slope could be what holds a parameter on its bound.
std::optional<Sample> moved_off_the_bounds(Sampler& sampler, const Sample& point) {
  const Bounds& bounds = sampler.bounds();
  if (bounds.empty()) return {};
  Sample inside = point;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double margin = 1e-2 * std::min(sampler.span(i, point.x[i]), bounds.high(i) - bounds.low(i));
    if (point.x[i] == bounds.low(i)) inside.x[i] += margin;
    if (point.x[i] == bounds.high(i)) inside.x[i] -= margin;
  }
  if (inside.x == point.x) return {};
  sampler.evaluate(inside);
  return inside.finite() ? std::optional(inside) : std::nullopt;
}

}  // namespace

std::optional<std::string> find_noise(Sampler& sampler) {
  if (sampler.objective().exact) return {};
  Vector x = sampler.start().x;
  if (!sampler.has_loss()) {
    Sample again = sampler.start();
    sampler.evaluate(again);
    add_scaled(again.gradient, -1, sampler.start().gradient);
    if (norm(again.gradient) <= 1e-6 * norm(sampler.start().gradient)) return {};
    return "The gradient is noisy: two calls at the start disagree, so no minimum can be checked.";
  }
  const double first = sampler.start().loss, second = sampler.loss(x);
  // Sums in a changing order differ in their last few digits, which does no harm.
  if (std::abs(first - second) <=
      1e3 * epsilon * sampler.first_scale() + 64 * sampler.precision() * std::abs(first))
    return {};
  return fmt::format(
      "The loss is noisy: two calls at the start gave {} and {}, so no minimum can be checked. Fix the "
      "random "
      "draws inside it, or use adam with a schedule and a number of steps.",
      rounded(first, 12), rounded(second, 12));
}

std::optional<std::string> find_wrong_gradient(Sampler& sampler, const Sample& point,
                                               const std::vector<std::string>& names) {
  if (sampler.objective().exact || !sampler.has_loss() || !sampler.has_gradient()) return {};
  const std::optional<Sample> inside = moved_off_the_bounds(sampler, point);
  const Sample& at = inside ? *inside : point;
  Auditor auditor(sampler, at);
  // By halving, so that a few wrong parameters among very many cost few evaluations.
  std::vector<Range> suspects;
  if (auditor.other_slope({0, at.size()})) suspects.push_back({0, at.size()});
  std::vector<std::string> wrong;
  while (!suspects.empty() && wrong.size() < most_named) {
    const Range range = suspects.back();
    suspects.pop_back();
    if (range.size() == 1) {
      const double slope = auditor.other_slope(range).value_or(not_a_number);
      wrong.push_back(fmt::format("{} (the gradient says {}, the loss says {})",
                                  parameter_name(names, range.begin), rounded(at.gradient[range.begin], 5),
                                  rounded(slope, 5)));
      continue;
    }
    const std::size_t middle = range.begin + range.size() / 2;
    for (const Range half : {Range{middle, range.end}, Range{range.begin, middle}}) {
      if (auditor.other_slope(half)) suspects.push_back(half);
    }
  }
  if (wrong.empty()) return {};
  return fmt::format(
      "The gradient does not match the loss for {}{}. Mend it, or leave it out to use differences.",
      listed(wrong, most_named), suspects.empty() ? "" : ", and for more");
}

}  // namespace thalweg
