#pragma once
#include <array>
#include <cstddef>

#include "pde/jets.hpp"

namespace thalweg::pde {

using Row = std::array<double, block_points>;

/// Points at which one constraint is evaluated, with all that does not change as the network learns.
struct Block {
  std::size_t constraint = 0;
  std::size_t count = 0;  ///< The points after these repeat the first, with no weight.
  std::array<Row, most_coordinates> coordinates{};
  Row weights{};  ///< Multiply the residuals.
  Row measured{};
  Jets inputs;
  Jets base;  ///< A row for each unknown, as in `envelope`.
  Jets envelope;
};

}  // namespace thalweg::pde
