#pragma once
#include <optional>

#include "descent/sampler.hpp"
#include "diagnosis/finding.hpp"
#include "diagnosis/local_model.hpp"

namespace thalweg {

/// Finds out whether a point is at, or very near, a local minimum, and if it is not, why.
/// A Hessian from `earlier` in the run, with the same parameters free, saves measuring one if it still holds.
Finding check(Sampler& sampler, const Sample& point, std::optional<LocalModel> earlier = {});

/// Whether each parameter is within the tolerance of the minimum that a check found.
bool is_at_minimum(const Sampler& sampler, ConstSpan x, const Finding& finding);

/// How near parameter i must be to its value at a minimum.
double allowed_error(const Sampler& sampler, std::size_t i, double at_minimum);

/// For a point that is no minimum: whether the way that led there shows a loss that falls without end.
bool has_run_away(Sampler& sampler, const Sample& point);

/// The parameters that a move changes by at least `share` of the most, each relative to its own size.
std::vector<std::size_t> parameters_along(const Sampler& sampler, ConstSpan x, ConstSpan move, double share);

}  // namespace thalweg
