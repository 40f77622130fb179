#include "echo/arrival_log.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace thalweg::echo {
namespace {

constexpr double same_echo_ms = 25;
constexpr std::size_t least_for_delay = 4;
constexpr std::size_t least_for_trend = 6;
/// The search works in steps of about this.
constexpr double resolution_ms = 0.25;

using Entries = std::span<const ArrivalLog::Entry>;

double median(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The median over all pairs (Theil and Sen), which a few stray delays do not move.
double slope_of(Entries entries) {
  std::array<double, ArrivalLog::capacity * ArrivalLog::capacity / 2> slopes{};
  std::size_t pairs = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    for (const ArrivalLog::Entry& earlier : entries.first(i))
      slopes[pairs++] = (entries[i].delay - earlier.delay) / (entries[i].time - earlier.time);
  }
  return median(std::span(slopes).first(pairs));
}

/// The mean distance of a figure from its median.
template <class Figure>
double spread_of(Entries entries, Figure figure) {
  std::array<double, ArrivalLog::capacity> storage{};
  const auto values = std::span(storage).first(entries.size());
  std::ranges::transform(entries, values.begin(), figure);
  const double centre = median(values);
  double sum = 0;
  for (const double value : values) sum += std::abs(value - centre);
  return sum / static_cast<double>(values.size());
}

ArrivalLog::Trend trend_of(Entries entries) {
  const double slope = slope_of(entries);
  const double scatter = spread_of(entries, [&](auto entry) { return entry.delay - slope * entry.time; });
  const double duration = spread_of(entries, [](auto entry) { return entry.time; });
  // Each search remembers the last few, so only about one delay in three is news.
  const double independent = static_cast<double>(entries.size()) / 3;
  const double error = (scatter + resolution_ms / 2) / duration / std::sqrt(independent);
  const std::size_t half = (entries.size() + 1) / 2;
  const double unevenness = std::max(std::abs(slope_of(entries.first(half)) - slope),
                                     std::abs(slope_of(entries.last(half)) - slope));
  return {1e6 * slope, 1e6 * error, 1e6 * unevenness};
}

}  // namespace

void ArrivalLog::add(double delay, double time) {
  if (count_ > 0 && std::abs(delay - entries_[count_ - 1].delay) > same_echo_ms) count_ = 0;
  if (count_ == capacity) {
    std::shift_left(entries_.begin(), entries_.end(), 1);
    --count_;
  }
  entries_[count_++] = {delay, time};
  if (count_ >= least_for_delay) delay_ = delay;
  if (count_ >= least_for_trend) trend_ = trend_of(std::span(entries_).first(count_));
}

}  // namespace thalweg::echo
