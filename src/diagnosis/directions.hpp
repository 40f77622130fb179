#pragma once
#include "diagnosis/finding.hpp"
#include "diagnosis/local_model.hpp"
#include "diagnosis/walker.hpp"

namespace thalweg {

/// The lines along which a point may fail to be a minimum, the likeliest first.
struct Directions {
  struct Line {
    Vector direction;
    double curvature = 0;    ///< vᵀHv
    bool in_valley = false;  ///< It has too little curvature to be one of the walls.
    bool mixed = false;      ///< It is a random mixture of all those in the valley.
  };

  std::vector<Line> lines;
  Walls walls;
  Vector curvatures;  ///< The Hessian's diagonal, or a guess at it.

  /// The part of the way back to the start along which the curvature here is too slight to explain the fall,
  /// and the walls that are left across it.
  Vector soft_way_back;
  Walls stiff_walls;
};

/// The Newton step, each eigenvector of the scaled Hessian, and some mixtures of those that are nearly flat.
Directions principal_directions(SecondDerivatives& second, const Sample& start, const Sample& at,
                                LocalModel model);

/// Without the whole Hessian: polishes `finding.best` by Newton steps from conjugate gradients, and looks
/// for negative curvature from a random vector. Spends about `products`, and fills in the error.
Directions sampled_directions(Sampler& sampler, SecondDerivatives& second, Finding& finding,
                              std::size_t products, Vector first_units);

}  // namespace thalweg
