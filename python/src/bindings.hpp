#pragma once
#include <nanobind/nanobind.h>

// Each job adds its functions to the module `thalweg._core`. They take arrays and a dictionary of options,
// and return a dictionary of plain data, from which the package makes its results.
namespace thalweg::python {

namespace nb = nanobind;

}  // namespace thalweg::python
