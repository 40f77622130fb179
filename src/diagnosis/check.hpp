#pragma once
#include <optional>

#include "descent/sampler.hpp"
#include "diagnosis/finding.hpp"
#include "diagnosis/local_model.hpp"

namespace thalweg {

/// What a run has measured of the curvature, which saves the check work if it still holds.
struct Learnt {
  std::optional<LocalModel> hessian;  ///< With the same parameters free.
  Vector units;                       ///< Empty for the user's own.
};

/// Finds out whether a point is at, or very near, a local minimum, and if it is not, why.
Finding check(Sampler& sampler, const Sample& point, Learnt earlier = {});

/// Shows in a few products, of most points where a run was cut short, that they are far from any minimum.
bool is_plainly_far(Sampler& sampler, const Sample& point);

/// Whether each parameter is within the tolerance of the minimum that a check found.
bool is_at_minimum(const Sampler& sampler, ConstSpan x, const Finding& finding);

/// How near parameter i must be to its value at a minimum.
double allowed_error(const Sampler& sampler, std::size_t i, double at_minimum);

/// For a point that is no minimum: whether the way that led there shows a loss that falls without end.
bool has_run_away(Sampler& sampler, const Sample& point);

/// The parameters that a move changes by at least `share` of the most, each relative to its own size.
std::vector<std::size_t> parameters_along(const Sampler& sampler, ConstSpan x, ConstSpan move, double share);

}  // namespace thalweg
