#include <thalweg/descent/options.hpp>

#include <fmt/core.h>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

namespace thalweg {
namespace {

void require(bool holds, const char* option, const char* range, double value) {
  if (!holds) throw Error(fmt::format("The {} must be {}, but it is {}.", option, range, rounded(value, 9)));
}

void require_not_negative(const char* option, std::optional<double> value) {
  if (value) require(*value >= 0 && *value < infinity, option, "finite and not negative", *value);
}

}  // namespace

void validate(const Options& options) {
  if (const auto rate = options.rate)
    require(*rate > 0 && *rate < infinity, "rate", "finite and positive", *rate);
  if (const auto kept = options.momentum) {
    require(*kept >= 0 && *kept < 1, "momentum", "at least 0 and less than 1", *kept);
  }
  require_not_negative("weight decay", options.weight_decay);
  require_not_negative("gradient tolerance", options.stop.gradient_tolerance);
  require_not_negative("loss tolerance", options.stop.loss_tolerance);
  require_not_negative("time limit", options.stop.seconds);
}

std::string chosen_method(const Options& options) {
  if (options.method != "auto") return options.method;
  if (options.momentum > 0) return "momentum";
  return options.rate || options.schedule != Schedule::constant ? "gd" : "auto";
}

std::string parameter_name(const std::vector<std::string>& names, std::size_t index) {
  return index < names.size() ? names[index] : fmt::format("x[{}]", index);
}

}  // namespace thalweg
