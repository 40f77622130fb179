#include <thalweg/descent/schedule.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <thalweg/base/error.hpp>

namespace thalweg {
namespace {

double cosine(std::size_t step, std::size_t steps) {
  if (step >= steps) return 0;
  return (1 + std::cos(std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps))) / 2;
}

}  // namespace

Schedule schedule_named(std::string_view name) {
  if (name == "constant") return Schedule::constant;
  if (name == "step") return Schedule::step;
  if (name == "cosine") return Schedule::cosine;
  if (name == "warmup" || name == "warm-up") return Schedule::warmup;
  throw Error(fmt::format("There is no schedule '{}'. Choose constant, step, cosine or warmup.", name));
}

double rate_factor(Schedule schedule, std::size_t step, std::size_t steps) {
  switch (schedule) {
    case Schedule::constant:
      break;
    case Schedule::step:
      if (2 * step < steps) return 1;
      return 4 * step < 3 * steps ? 0.1 : 0.01;
    case Schedule::cosine:
      return cosine(step, steps);
    case Schedule::warmup: {
      const std::size_t rise = std::max<std::size_t>(steps / 10, 1);
      if (step < rise) return static_cast<double>(step + 1) / static_cast<double>(rise);
      return cosine(step - rise, steps - std::min(rise, steps));
    }
  }
  return 1;
}

}  // namespace thalweg
