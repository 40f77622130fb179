#pragma once
#include <thalweg/descent/options.hpp>

namespace thalweg::least_squares {

/// Throws an Error for an option that a linear system, or the chosen method, cannot take.
void check_options(const Options& options);

}  // namespace thalweg::least_squares
