#pragma once
#include "least_squares/finding.hpp"

namespace thalweg::least_squares {

/// Sets the outcome, the message and the figures of a finished run from what was found about its point.
void pronounce(Solution& solution, const Finding& found, System& system);

}  // namespace thalweg::least_squares
