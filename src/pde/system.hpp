#pragma once
#include <vector>

#include "pde/form.hpp"
#include "pde/statements.hpp"

namespace thalweg::pde {

/// A problem ready to be evaluated. The variables that training moves are the network's weights and then
/// one for each parameter.
struct System {
  /// Borrows the problem. No derivative of the unknowns above `most_order` will be asked for.
  explicit System(const Problem& source, int most_order = highest_order)
      : problem(source),
        constraints(constraints_of(source)),
        faces(take_faces(source, constraints, most_order)),
        offsets(source.unknowns.size()),
        scales(source.unknowns.size(), 1.0) {}

  const Problem& problem;
  std::vector<Constraint> constraints;  ///< Without those that are built in.
  std::vector<Face> faces;
  Vector offsets;  ///< As in `Solution`.
  Vector scales;
};

}  // namespace thalweg::pde
