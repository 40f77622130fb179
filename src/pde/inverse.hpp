#pragma once
#include <string>
#include <vector>

#include <thalweg/pde/solution.hpp>

#include "pde/start.hpp"

// An inverse problem can meet its equations and still have the wrong constants. These checks look for that.
namespace thalweg::pde {

/// Whether neighbouring measurements of an unknown miss the solution in the same way, as noise would not.
bool misses_in_a_pattern(const Solution& solution, const Samples& data, std::size_t unknown);

/// The parameters whose every effect the ones before them can make up for, such as b in `a*b*u`. The system
/// must have the scales of the weights.
std::vector<std::string> redundant_parameters(const System& system, const Weights& weights,
                                              const Survey& survey);

}  // namespace thalweg::pde
