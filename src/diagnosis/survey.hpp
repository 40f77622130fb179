#pragma once
#include "diagnosis/directions.hpp"

namespace thalweg {

/// The slow check, for a point whose derivatives do not settle the matter. It walks both ways along each
/// line from `finding.best`, and sets the finding by what the loss does. A move that is negligible beside
/// `tight_sizes` only improves the point.
void survey(Sampler& sampler, Directions directions, ConstSpan tight_sizes, Finding& finding);

}  // namespace thalweg
