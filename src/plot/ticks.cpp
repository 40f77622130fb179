#include "plot/ticks.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>

namespace thalweg::plot {
namespace {

Tick tick_at(double value, int digits) { return {value, figure_label(value, digits)}; }

std::vector<Tick> linear_ticks(Interval range, double most) {
  const double step = round_step(range.width() / most);
  const double largest = std::max(std::abs(range.low), std::abs(range.high));
  if (!std::isnormal(step)) return {};
  const int digits = std::clamp(static_cast<int>(std::log10(largest / step)) + 2, 1, 16);
  const double first = std::ceil(range.low / step - 1e-9);
  std::vector<Tick> ticks;
  for (int i = 0; i <= most + 1 && (first + i) * step <= range.high + 1e-9 * step; ++i) {
    ticks.push_back(tick_at((first + i) * step, digits));
  }
  return ticks;
}

}  // namespace

std::string figure_label(double value, int digits) {
  std::string label;
  for (const char letter : rounded(value, digits)) label += letter == '-' ? "−" : std::string(1, letter);
  return label;
}

double round_step(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double multiple : {1.0, 2.0, 5.0}) {
    if (multiple * power >= least) return multiple * power;
  }
  return 10 * power;
}

std::vector<Tick> ticks_of(Interval range, Scale scale, double most) {
  if (scale == Scale::linear || range.high < 10 * range.low) return linear_ticks(range, most);
  const Interval decades{std::log10(range.low), std::log10(range.high)};
  const double stride = std::max(1.0, round_step(decades.width() / most));
  const Vector multiples = 3 * decades.width() <= most ? Vector{1, 2, 5} : Vector{1};
  std::vector<Tick> ticks;
  for (double decade = stride * std::floor(decades.low / stride); decade <= decades.high; decade += stride) {
    for (const double multiple : multiples) {
      const double value = multiple * std::pow(10.0, decade);
      if (value >= range.low && value <= range.high) ticks.push_back(tick_at(value, 1));
    }
  }
  return ticks;
}

}  // namespace thalweg::plot
