#pragma once
#include <memory>

#include <thalweg/models/saved_model.hpp>
#include <thalweg/pde/solution.hpp>

namespace thalweg {

/// The solution of a differential equation as a model: it reads the coordinates and predicts each unknown.
std::unique_ptr<Model> pde_model(pde::Solution solution);

}  // namespace thalweg
