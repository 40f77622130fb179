#pragma once
// All of thalweg::core. Each job has its own header beside these, such as <thalweg/models/glm.hpp>.
#include <thalweg/base/error.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/minimize/callable.hpp>
#include <thalweg/minimize/formula_objective.hpp>
