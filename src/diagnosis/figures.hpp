#pragma once
#include <thalweg/diagnosis/rate_model.hpp>

#include "diagnosis/spectrum.hpp"

// From curvatures to the figures of an Analysis.
namespace thalweg {

Curvature curvature_of(const Spectrum& spectrum, const RateModel& model, const Options& options,
                       const std::vector<Group>& groups = {});

/// All but the figures that need the minimum, and the message.
Analysis analysis_of(const Sample& at, const Spectrum& spectrum, const Options& options,
                     const std::vector<Group>& groups = {});

/// The part of `offset` that lies along directions that curve up.
Vector curved_part(const Spectrum& spectrum, ConstSpan offset);

/// H⁻¹ g along the directions that curve up: how far a point is from the bottom of its quadratic model.
Vector offset_from_bottom(const Spectrum& spectrum, ConstSpan gradient);

/// The first step at which no parameter of the quadratic model is further from its minimum than `within`
/// allows, starting at `offset` from it. Nothing if that never comes.
std::optional<std::size_t> steps_until(const Spectrum& spectrum, const RateModel& model, double rate,
                                       ConstSpan offset, ConstSpan within);

}  // namespace thalweg
