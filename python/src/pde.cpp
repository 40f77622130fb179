#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <thalweg/pde/solve.hpp>

#include "arrays.hpp"
#include "options.hpp"
#include "pde/statements.hpp"
#include "results.hpp"

// A problem and its solution cross as dictionaries, so that a result pickles.
namespace thalweg::python {
namespace {

std::vector<pde::Statement> statements_from(nb::handle texts) {
  std::vector<pde::Statement> statements;
  for (const nb::handle text : texts) statements.push_back({nb::cast<std::string>(text)});
  return statements;
}

std::vector<Vector> columns_from(nb::handle arrays) {
  std::vector<Vector> columns;
  for (const nb::handle array : arrays) columns.push_back(vector_of(nb::cast<Array<double>>(array)));
  return columns;
}

pde::Problem problem_from(const nb::dict& given) {
  pde::Problem problem{.unknowns = statements_from(given["unknowns"]),
                       .equations = statements_from(given["equations"]),
                       .conditions = statements_from(given["conditions"])};
  const auto number = [&](nb::handle value) {
    return nb::isinstance<nb::str>(value) ? pde::value_of(nb::cast<std::string>(value), problem.constants)
                                          : nb::cast<double>(value);
  };
  for (const auto [name, value] : nb::cast<nb::dict>(given["constants"])) {
    problem.constants.push_back({nb::cast<std::string>(name), number(value)});
  }
  for (const auto [name, value] : nb::cast<nb::dict>(given["parameters"])) {
    problem.parameters.push_back({nb::cast<std::string>(name), number(value)});
  }
  for (const auto [name, range] : nb::cast<nb::dict>(given["domain"])) {
    problem.domain.push_back(
        {nb::cast<std::string>(name), number(range[0]), number(range[1]), nb::cast<bool>(range[2])});
  }
  return problem;
}

nb::list texts_of(const std::vector<pde::Statement>& statements) {
  nb::list texts;
  for (const pde::Statement& statement : statements) texts.append(statement.text);
  return texts;
}

nb::dict values_by_name(const std::vector<pde::Constant>& constants) {
  nb::dict values;
  for (const pde::Constant& constant : constants) values[to_str(constant.name)] = constant.value;
  return values;
}

nb::dict fields_of(const pde::Solution& solution) {
  nb::dict fields, domain;
  for (const pde::Coordinate& axis : solution.frame.domain) {
    domain[to_str(axis.name)] = nb::make_tuple(axis.low, axis.high, axis.periodic);
  }
  fields["unknowns"] = texts_of(solution.frame.unknowns);
  fields["equations"] = texts_of(solution.frame.equations);
  fields["conditions"] = texts_of(solution.frame.conditions);
  fields["constants"] = values_by_name(solution.frame.constants);
  fields["parameters"] = values_by_name(solution.frame.parameters);
  fields["domain"] = domain;
  fields["widths"] = solution.widths;
  fields["numbers"] =
      nb::make_tuple(to_array(solution.weights), to_array(solution.offsets), to_array(solution.scales));
  return fields;
}

nb::dict solve(const pde::Problem& problem, nb::handle tolerance, const nb::dict& given) {
  pde::SolveOptions options{.descent = options_from(given)};
  if (!tolerance.is_none()) options.tolerance = nb::cast<double>(tolerance);
  const pde::SolveResult result = unlocked([&] { return pde::solve(problem, options); });
  nb::dict fields = to_dict(result), residuals;
  for (const pde::Residual& part : result.residuals) residuals[to_str(part.statement)] = part.relative;
  fields["names"] = problem.parameter_names();
  fields["residual"] = result.residual;
  fields["residuals"] = residuals;
  fields["misfit"] = or_none(result.misfit);
  fields["_network"] = fields_of(result.solution);
  fields["_figure"] = unlocked([&] { return plot::to_svg(pde::figure_of(problem, result)); });
  return fields;
}

nb::dict solve_file(const std::string& path, nb::handle tolerance, const nb::dict& options) {
  return solve(unlocked([&] { return pde::read_problem(path); }), tolerance, options);
}

// The data is the name of a table, or the columns of the coordinates and those of the unknowns.
nb::dict solve_problem(const nb::dict& given, nb::handle tolerance, const nb::dict& options) {
  pde::Problem problem = problem_from(given);
  pde::check_frame(problem);
  if (const nb::object data = given["data"]; nb::isinstance<nb::str>(data)) {
    problem.data_file = nb::cast<std::string>(data);
    problem.data = unlocked([&] { return pde::read_samples(problem, problem.data_file); });
  } else if (!data.is_none()) {
    problem.data = {columns_from(data[0]), columns_from(data[1])};
  }
  return solve(problem, tolerance, options);
}

nb::list evaluate(const nb::dict& network, nb::handle coordinates) {
  const std::vector<Vector> numbers = columns_from(network["numbers"]), points = columns_from(coordinates);
  const pde::Solution solution{problem_from(network), nb::cast<std::vector<std::size_t>>(network["widths"]),
                               numbers.at(0), numbers.at(1), numbers.at(2)};
  nb::list values;
  for (const Vector& column : unlocked([&] { return pde::evaluate(solution, points); })) {
    values.append(to_array(column));
  }
  return values;
}

}  // namespace

void bind_pde(nb::module_& module) {
  module.def("solve_pde_file", solve_file, nb::arg(), nb::arg().none(), nb::arg());
  module.def("solve_pde", solve_problem, nb::arg(), nb::arg().none(), nb::arg());
  module.def("evaluate_pde", evaluate);
}

}  // namespace thalweg::python
