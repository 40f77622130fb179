#pragma once
#include "least_squares/band_cholesky.hpp"
#include "least_squares/system.hpp"

namespace thalweg::least_squares {

/// A change of variables x = S L⁻ᵀ y, with S diagonal, in which the iteration runs.
struct Preconditioner {
  double uniform_scale = 1;              ///< S, unless there are `scales`.
  Vector scales;                         ///< 0 for an empty column.
  const BandCholesky* factor = nullptr;  ///< L; the identity if null.
  double amplification = 1;              ///< ‖L⁻¹‖

  /// Only then do steps from zero stay clear of the null space, and so lead to the shortest solution.
  bool uniform() const { return scales.empty(); }

  static Preconditioner none(const System& system) { return {.uniform_scale = 1 / system.longest()}; }

  static Preconditioner by_columns(const System& system) {
    Preconditioner made{.scales = system.lengths()};
    for (double& scale : made.scales) scale = scale > 0 ? 1 / scale : 0;
    return made;
  }

  static Preconditioner by_factor(const System& system, const BandCholesky& factor, Random& random) {
    Preconditioner made = by_columns(system);
    made.factor = &factor;
    made.amplification = std::max(1.0, factor.inverse_norm({}, random));
    return made;
  }

  /// Whether the factor shows that A has full rank, well clear of the rounding in AᵀA.
  bool proves_full_rank() const {
    return factor != nullptr && factor->replaced_pivots() == 0 && amplification < 3e5;
  }
};

}  // namespace thalweg::least_squares
