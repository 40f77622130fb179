#include "pde/jet.hpp"

#include <algorithm>
#include <functional>

namespace thalweg::pde {
namespace {

// The product of the binomial coefficients of all coordinates; zero unless `part` is within `whole`.
double ways_to_choose(const Orders& whole, const Orders& part) {
  double ways = 1;
  for (std::size_t axis = 0; axis < most_coordinates; ++axis) {
    for (int k = 0; k < part[axis]; ++k) ways = ways * (whole[axis] - k) / (k + 1);
  }
  return ways;
}

std::vector<Orders> with_all_lower(std::span<const Orders> wanted) {
  std::vector<Orders> all{Orders{}};
  const auto add = [&](const Orders& orders) {
    if (std::ranges::find(all, orders) == all.end()) all.push_back(orders);
  };
  // Breadth first, so the total order never falls.
  for (std::size_t next = 0; next < all.size(); ++next) {
    for (std::size_t axis = 0; axis < most_coordinates; ++axis) {
      Orders higher = all[next];
      ++higher[axis];
      for (const Orders& orders : wanted) {
        if (ways_to_choose(orders, higher) > 0) add(higher);
      }
    }
  }
  return all;
}

}  // namespace

JetBasis::JetBasis(std::span<const Orders> wanted)
    : channels(with_all_lower(wanted)), product(size()), chain(size()), adjoint(size()) {
  for (std::size_t whole = 0; whole < size(); ++whole) {
    // The chain rule takes one derivative, and Leibniz's rule the others.
    Orders others = channels[whole];
    if (whole > 0) --*std::ranges::max_element(others);
    for (std::size_t part = 0; part <= whole; ++part) {
      const double ways = ways_to_choose(channels[whole], channels[part]);
      if (ways == 0) continue;
      Orders difference{};
      std::ranges::transform(channels[whole], channels[part], difference.begin(), std::minus());
      const std::size_t rest = channel_of(difference);
      product[whole].push_back({part, rest, ways});
      adjoint[part].push_back({whole, rest, ways});
      const double chained = ways_to_choose(others, channels[part]);
      if (whole > 0 && chained > 0) chain[whole].push_back({part, rest, chained});
    }
  }
}

std::size_t JetBasis::channel_of(const Orders& orders) const {
  return std::ranges::find(channels, orders) - channels.begin();
}

}  // namespace thalweg::pde
