#pragma once
#include <string>

#include <thalweg/pde/problem.hpp>

// Conditions that ask for different values of the same thing, such as u or u_x + 2*u, where both hold.
namespace thalweg::pde {

/// Throws an Error for two of which one holds wherever the other does.
void refuse_contradictions(const Problem& problem);

/// A sentence on two that disagree only along a shared edge, or on one that does not repeat along a periodic
/// coordinate; or nothing. Such a problem has a solution, but with a jump.
std::string note_on_jump(const Problem& problem);

}  // namespace thalweg::pde
