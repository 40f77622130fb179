#include "callbacks.hpp"

#include <nanobind/stl/string.h>

#include <thalweg/base/error.hpp>
#include <thalweg/minimize/formula_objective.hpp>

#include "arrays.hpp"

namespace thalweg::python {
namespace {

double number_from(nb::handle returned) {
  double value = 0;
  read_numbers(returned, {&value, 1}, "fun");
  return value;
}

double loss_and_gradient_from(nb::handle returned, Span gradient) {
  const bool sequence = nb::isinstance<nb::tuple>(returned) || nb::isinstance<nb::list>(returned);
  if (!sequence || nb::len(returned) != 2) throw Error("With jac=True, fun must return (loss, gradient).");
  const nb::object loss = returned[0], slopes = returned[1];
  read_numbers(slopes, gradient, "fun's gradient");
  return number_from(loss);
}

}  // namespace

std::function<void(ConstSpan, Span)> vector_function(nb::handle function, const char* name) {
  return [function, name](ConstSpan in, Span out) {
    const nb::gil_scoped_acquire lock;
    read_numbers(function(to_array(in)), out, name);
  };
}

Objective objective_from(nb::handle loss, const std::vector<std::string>& names) {
  // The fields of a named tuple live as long as it does.
  const auto field = [loss](const char* name) { return nb::handle(nb::getattr(loss, name)); };
  const nb::handle fun = field("fun"), jac = field("jac"), hessp = field("hessp"), hess = field("hess");
  if (nb::isinstance<nb::str>(fun)) return objective_of(Formula(nb::cast<std::string>(fun)), names);

  Objective objective;
  if (jac.is(Py_True)) {
    objective.loss_and_gradient = [fun](ConstSpan x, Span gradient) {
      const nb::gil_scoped_acquire lock;
      return loss_and_gradient_from(fun(to_array(x)), gradient);
    };
  } else if (!fun.is_none()) {
    objective.loss = [fun](ConstSpan x) {
      const nb::gil_scoped_acquire lock;
      return number_from(fun(to_array(x)));
    };
  }
  if (!jac.is_none() && !jac.is(Py_True)) objective.gradient = vector_function(jac, "The gradient");
  if (!hessp.is_none()) {
    objective.hessian_product = [hessp](ConstSpan x, ConstSpan v, Span product) {
      const nb::gil_scoped_acquire lock;
      read_numbers(hessp(to_array(x), to_array(v)), product, "The Hessian-vector product");
    };
  }
  if (!hess.is_none()) {
    objective.hessian = [fill = vector_function(hess, "hess")](ConstSpan x, Matrix& hessian) {
      fill(x, hessian.values());
    };
  }
  return objective;
}

}  // namespace thalweg::python
