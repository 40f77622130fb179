#include "descent/search_stepper.hpp"

#include <numeric>

#include <thalweg/base/parallel.hpp>
#include <thalweg/descent/line_search.hpp>

namespace thalweg {
namespace {

constexpr int most_idle_steps = 4;
constexpr std::size_t most_watched_for_poles = 20;

template <class T>
std::span<T> slice(std::span<T> values, Range range) {
  return values.subspan(range.begin, range.size());
}

}  // namespace

SearchStepper::SearchStepper(Sampler& sampler, const Sample& from, double slope_share)
    : SampleStepper(sampler, from),
      direction_(from.size()),
      slope_share_(slope_share),
      parts_(part_count(from.size())),
      partial_sums_(parts_ > 1 ? parts_ : 0),
      may_cross_(from.size() <= most_watched_for_poles ? from.size() : 0) {}

Move SearchStepper::advance() {
  if (done_) return Move::settled;
  double length = aim();
  const Bounds& bounds = sampler_.bounds();
  for (std::size_t i = 0; i < here_.held.size(); ++i) {
    if (here_.is_held(i) || bounds.holds(i, here_.x[i], -direction_[i])) direction_[i] = 0;
  }
  if (length == 0) length = cautious_length();
  const double slope = slope_at(here_);
  bool too_short = false;
  double barrier = infinity;
  const auto evaluate = [&](double along) -> LinePoint {
    if (along < barrier) barrier = std::min(barrier, pole_before(along));
    if (along >= barrier) return {infinity, 0};
    if (parts_ == 1) {
      step_from(there_.x, here_.x, along, direction_);
    } else {
      parallel_for(parts_, [&](std::size_t part) {
        const Range range = part_of(here_.size(), parts_, part);
        step_from(slice<double>(there_.x, range), slice<double>(here_.x, range), along,
                  slice<double>(direction_, range));
      });
    }
    // A level slope ends the search, which would otherwise spend its trials on the rounding of the loss.
    too_short = negligible_move_ > 0 && barely_moved(negligible_move_);
    if (too_short) return {here_.loss - std::abs(along * slope), 0};
    sampler_.evaluate(there_);
    return {there_.loss, slope_at(there_)};
  };
  const LineSearchOptions search{length, slope_share_, 4 * sampler_.precision() * std::abs(here_.loss)};
  const auto taken = length < infinity ? line_search(evaluate, {here_.loss, slope}, search) : std::nullopt;
  if (!taken || too_short) return Move::settled;
  accept();
  idle_steps_ = made_progress() ? 0 : idle_steps_ + 1;
  // A search that grew this much and found no bottom is a matter for the check.
  const bool endless = *taken > 1e100 * length && !(slope_at(here_) > slope);
  done_ = endless || idle_steps_ == most_idle_steps || barely_moved(negligible_move_);
  if (!done_) learn();
  return Move::moved;
}

// Many losses have a pole where a parameter is zero, with a bottomless other side. So the first time that a
// parameter would change sign, this looks just short of zero, and returns that length if the loss is higher.
double SearchStepper::pole_before(double length) {
  std::size_t first = 0;
  double crossing = infinity;
  for (std::size_t i = 0; i < may_cross_.size(); ++i) {
    const double at = -here_.x[i] / direction_[i];
    const bool far_from_zero = std::abs(here_.x[i]) > 1e-2 * sampler_.unit(i);
    if (may_cross_[i] == 0 && far_from_zero && at > 0 && at < crossing) crossing = at, first = i;
  }
  crossing *= 1 - 1e-6;
  if (crossing > length) return infinity;
  step_from(there_.x, here_.x, crossing, direction_);
  sampler_.evaluate(there_);
  if (!(there_.loss <= here_.loss)) return crossing;
  may_cross_[first] = 1;
  return infinity;
}

// Scales the direction so that a length of 1 changes no parameter by much more than its own size.
double SearchStepper::cautious_length() {
  double reach = 0;
  for (std::size_t i = 0; i < direction_.size(); ++i) {
    reach = std::max(reach, std::abs(direction_[i]) / sampler_.span(i, here_.x[i]));
  }
  if (!(reach > 0)) return infinity;
  for (double& part : direction_) part /= reach;
  return 0.5;
}

double SearchStepper::slope_at(const Sample& sample) const {
  if (!sample.held.empty()) {
    // A parameter that has run into a bound moves no further.
    double slope = 0;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      slope +=
          sample.gradient[i] * (sampler_.bounds().holds(i, sample.x[i], -direction_[i]) ? 0 : direction_[i]);
    }
    return slope;
  }
  if (parts_ == 1) return dot(sample.gradient, direction_);
  parallel_for(parts_, [&](std::size_t part) {
    const Range range = part_of(sample.size(), parts_, part);
    partial_sums_[part] =
        dot(slice<const double>(sample.gradient, range), slice<const double>(direction_, range));
  });
  return std::accumulate(partial_sums_.begin(), partial_sums_.end(), 0.0);
}

// Once the loss is lost in its rounding, a shrinking gradient is still progress.
bool SearchStepper::made_progress() {
  if (there_.loss - here_.loss > 4 * sampler_.precision() * std::abs(here_.loss)) {
    least_gradient_ = infinity;
    return true;
  }
  const double length = norm(here_.gradient);
  return length < 0.9 * std::exchange(least_gradient_, std::min(least_gradient_, length));
}

void SearchStepper::last_pair(std::size_t first, Span move, Span gradient_change) const {
  const Range range{first, first + move.size()};
  step_from(move, slice<const double>(here_.x, range), -1, slice<const double>(there_.x, range));
  step_from(gradient_change, slice<const double>(here_.gradient, range), -1,
            slice<const double>(there_.gradient, range));
  if (here_.held.empty()) return;
  for (std::size_t i = 0; i < move.size(); ++i) {
    if (here_.is_held(first + i) || there_.is_held(first + i)) move[i] = gradient_change[i] = 0;
  }
}

}  // namespace thalweg
