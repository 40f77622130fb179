#include <thalweg/descent/bounds.hpp>

#include <fmt/core.h>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/options.hpp>

namespace thalweg {

void Bounds::project(Span point) const {
  if (empty()) return;
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = clamp(i, point[i]);
}

void Bounds::validate(std::size_t size, const std::vector<std::string>& names) const {
  if (empty()) return;
  for (const Vector* side : {&lower, &upper}) {
    if (!side->empty() && side->size() != size) {
      throw Error(fmt::format("The bounds are for {}, but the start has {}.",
                              counted(side->size(), "parameter"), size));
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    if (!(low(i) <= high(i)) || low(i) == infinity || high(i) == -infinity) {
      throw Error(fmt::format("The bounds of {} leave no room: from {} to {}.", parameter_name(names, i),
                              rounded(low(i), 9), rounded(high(i), 9)));
    }
  }
}

}  // namespace thalweg
