#pragma once
#include <nanobind/nanobind.h>

// Each job adds its functions to the module `thalweg._core`. They take arrays and a dictionary of options,
// and return a dictionary of plain data, from which the package makes its results.
namespace thalweg::python {

namespace nb = nanobind;

void bind_minimize(nb::module_& module);
void bind_least_squares(nb::module_& module);
void bind_curves(nb::module_& module);
void bind_pictures(nb::module_& module);
void bind_pde(nb::module_& module);
void bind_echo(nb::module_& module);
void bind_estimators(nb::module_& module);

}  // namespace thalweg::python
