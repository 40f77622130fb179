#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <thalweg/models/curve_fit.hpp>

#include "arrays.hpp"
#include "callbacks.hpp"
#include "options.hpp"
#include "results.hpp"

namespace thalweg::python {
namespace {

// It borrows the dictionary's arrays.
CurveData data_of(const nb::dict& columns) {
  CurveData data;
  for (const auto [name, column] : columns) {
    data.names.push_back(nb::cast<std::string>(name));
    data.columns.push_back(span_of(nb::cast<Array<double>>(column, false)));
  }
  return data;
}

nb::dict fields_of(const CurveFit& fit) {
  nb::dict fields = to_dict(fit);
  fields["inference"] = to_dict(fit.inference);
  fields["covariance"] = to_array(fit.covariance);
  fields["undetermined"] = fit.undetermined;
  fields["at_bound"] = fit.at_bound;
  fields["r2"] = fit.r2;
  fields["residual_standard_error"] = fit.residual_standard_error;
  return fields;
}

CurveFunction function_of(nb::handle values, const Array<double>& observed, const Array<double>& weights) {
  return {.rows = observed.size(),
          .values = vector_function(values, "f"),
          .observed = span_of(observed),
          .weights = span_of(weights)};
}

// `jacobian` returns a dense matrix of doubles and of the right shape, as from `_arrays.as_matrix`.
nb::dict fit_function(nb::handle values, nb::handle jacobian, const nb::dict& inputs,
                      const Array<double>& observed, const Array<double>& start, const Array<double>& weights,
                      bool absolute_weights, const nb::dict& given) {
  const CurveOptions options{.descent = options_from(given), .absolute_weights = absolute_weights};
  CurveFunction function = function_of(values, observed, weights);
  function.inputs = data_of(inputs).columns;
  if (!jacobian.is_none()) {
    function.jacobian = [jacobian](ConstSpan x, MatrixView<double> out) {
      const nb::gil_scoped_acquire lock;
      const nb::object returned = jacobian(to_array(x));
      const auto slopes = std::get<MatrixView<const double>>(matrix_of(returned));
      for (std::size_t i = 0; i < out.rows; ++i) {
        for (std::size_t j = 0; j < out.columns; ++j) out(i, j) = slopes(i, j);
      }
    };
  }
  return fields_of(unlocked([&] { return fit_curve(function, span_of(start), options); }));
}

std::optional<Formula> within_limits(const std::string& text) {
  try {
    return Formula(text);
  } catch (const Error&) {
    return {};
  }
}

// The formula calls its parameters p0, p1 and so on. Returns None if it turns out not to match the function.
nb::object fit_traced(const std::string& text, const nb::dict& columns, nb::handle values,
                      const Array<double>& observed, const Array<double>& start, const Array<double>& weights,
                      bool absolute_weights, const nb::dict& given) {
  const CurveOptions options{.descent = options_from(given), .absolute_weights = absolute_weights};
  const CurveFunction function = function_of(values, observed, weights);
  const std::optional<Formula> formula = within_limits(text);
  if (!formula) return nb::none();
  CurveTwin twin{*formula, {}, data_of(columns)};
  for (std::size_t j = 0; j < start.size(); ++j) twin.parameters.push_back("p" + std::to_string(j));
  const auto fit = unlocked([&] { return fit_twin(twin, function, span_of(start), options); });
  if (!fit) return nb::none();
  return fields_of(*fit);
}

nb::dict fit_equation(const std::string& text, const nb::dict& columns, const Array<double>& start,
                      const Array<double>& weights, bool absolute_weights, const nb::dict& given) {
  const CurveOptions options{.descent = options_from(given), .absolute_weights = absolute_weights};
  CurveData data = data_of(columns);
  data.weights = span_of(weights);
  return fields_of(unlocked([&] { return fit_curve(parse_equation(text), data, span_of(start), options); }));
}

nb::object formula_values(const std::string& text, const nb::dict& columns,
                          const std::vector<std::string>& names, const Array<double>& parameters) {
  const CurveData data = data_of(columns);
  return to_array(unlocked([&] { return curve_values(Formula(text), data, names, span_of(parameters)); }));
}

nb::tuple sides(const std::string& text) {
  const Equation equation = parse_equation(text);
  return nb::make_tuple(equation.left_text, equation.right_text);
}

}  // namespace

void bind_curves(nb::module_& module) {
  module.def("fit_function", fit_function, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg());
  module.def("fit_traced", fit_traced);
  module.def("fit_equation", fit_equation);
  module.def("formula_values", formula_values);
  module.def("sides", sides);
}

}  // namespace thalweg::python
