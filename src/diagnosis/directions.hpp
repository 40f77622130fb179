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
    bool inexact = false;    ///< It may run a little up the walls, which are not known.
  };

  std::vector<Line> lines;
  Walls walls;
  Vector curvatures;  ///< The Hessian's diagonal, or a guess at it.

  /// Soft parts of the way back to the start, and the walls that are left across them.
  std::vector<Line> ways_back;
  Walls stiff_walls;
  Vector level_way_back;  ///< The whole way back, if products show next to no curvature along it.
};

/// Whether the curvature vᵀHv along some move v is far too slight to explain the fall from the start, or to
/// show in the loss at all.
inline bool is_soft(double curvature, const Sample& start, const Sample& at) {
  return curvature <= 1e-9 * (start.loss - at.loss) + epsilon * std::abs(at.loss);
}

/// The Newton step, each eigenvector of the scaled Hessian, and some mixtures of those that are nearly flat.
Directions principal_directions(SecondDerivatives& second, const Sample& start, const Sample& at,
                                LocalModel model);

/// Without the whole Hessian: polishes `finding.best` by Newton steps from conjugate gradients, and looks
/// for directions that do not curve up. Fills in the error, and the products that it spent.
Directions sampled_directions(Sampler& sampler, SecondDerivatives& second, Finding& finding,
                              Vector first_units);

}  // namespace thalweg
