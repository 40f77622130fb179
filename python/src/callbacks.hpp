#pragma once
#include <functional>
#include <string>
#include <vector>

#include <thalweg/descent/objective.hpp>

#include "bindings.hpp"

// Python's functions as the library's. They borrow the Python objects, and take the interpreter lock for each
// call. The user's function gets arrays of its own, which it may keep or change.
namespace thalweg::python {

/// For a function from one array to another. `name` is for messages.
std::function<void(ConstSpan, Span)> vector_function(nb::handle function, const char* name);

/// From a `_loss.Loss`. The names are those of a formula's parameters.
Objective objective_from(nb::handle loss, const std::vector<std::string>& names);

}  // namespace thalweg::python
