#pragma once
#include <string>
#include <vector>

#include <thalweg/descent/objective.hpp>
#include <thalweg/formula/formula.hpp>

namespace thalweg {

/// A formula as a loss with exact derivatives, whose parameters are `names` in that order. Throws an Error
/// for a variable that is not among them, and for a name that is repeated or that the formula does not use.
/// Copies of the objective share scratch space, so make one for each thread.
Objective objective_of(const Formula& formula, const std::vector<std::string>& names);

}  // namespace thalweg
