#pragma once
#include <thalweg/base/ranks.hpp>
#include <thalweg/models/glm.hpp>

namespace thalweg::glm {

/// What the targets and weights of all ranks' rows say on their own. Means are weighted.
struct Targets {
  double weight = 0;
  double rows = 0;  ///< That have any weight.
  double mean = 0;
  Vector class_weights;  ///< Logistic.

  /// The loss of a perfect fit, which the kernels leave out, as do the two losses below. Poisson has one.
  double least_loss = 0;
  double zero_loss = 0;  ///< With every coefficient at zero.
  double null_loss = 0;  ///< With the best intercepts alone, if the model has them.

  /// Throws an Error that names a row whose target or weight the model cannot take.
  Targets(const Observations& data, const GlmForm& form, const Ranks& ranks);
};

}  // namespace thalweg::glm
