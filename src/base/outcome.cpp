#include <thalweg/base/outcome.hpp>

#include <array>

namespace thalweg {

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"converged", "stopped",   "stalled",      "diverged",
                             "unbounded", "separable", "invalid_start"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(StoppedBy rule) {
  constexpr std::array names{"auto", "steps", "gradient", "loss_change", "validation", "time", "interrupt"};
  return names.at(static_cast<std::size_t>(rule));
}

}  // namespace thalweg
