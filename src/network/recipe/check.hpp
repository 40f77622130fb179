#pragma once
#include <thalweg/network/recipe.hpp>

namespace thalweg {

/// Throws an Error unless the parts fit together, and the targets and weights are ones that the link takes.
void check_recipe(std::size_t parameters, const RecipeRows& rows, const Recipe& recipe,
                  const RecipeMemory& memory);

}  // namespace thalweg
