#include <thalweg/base/error.hpp>

#include "bindings.hpp"

NB_MODULE(_core, module) {
  using namespace thalweg::python;
  module.attr("__version__") = THALWEG_VERSION;
  const nb::exception<thalweg::Error> error(module, "Error", PyExc_ValueError);
  error.attr("__module__") = "thalweg";
  error.attr("__doc__") = "Bad input. The message names the cause and the place.";

  bind_minimize(module);
  bind_least_squares(module);
  bind_curves(module);
  bind_pictures(module);
  bind_pde(module);
  bind_echo(module);
  bind_estimators(module);
}
