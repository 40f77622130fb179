#include <variant>

#include <thalweg/least_squares/solve.hpp>

#include "arrays.hpp"
#include "callbacks.hpp"
#include "options.hpp"
#include "results.hpp"

namespace thalweg::python {
namespace {

LinearMap map_of(nb::handle matrix) {
  if (!nb::isinstance<nb::tuple>(matrix) || !nb::hasattr(matrix, "rmatvec")) {
    return std::visit([](const auto& view) { return LinearMap(view); }, matrix_of(matrix));
  }
  // The fields of a named tuple live as long as it does.
  const nb::object shape = matrix.attr("shape");
  return LinearFunctions{nb::cast<std::size_t>(shape[0]), nb::cast<std::size_t>(shape[1]),
                         vector_function(nb::getattr(matrix, "matvec"), "matvec"),
                         vector_function(nb::getattr(matrix, "rmatvec"), "rmatvec")};
}

nb::dict fields_of(const Solution& solution) {
  nb::dict fields = to_dict(solution);
  fields[key<"residual_norm">()] = solution.residual_norm;
  fields[key<"condition_number">()] = solution.condition_number;
  fields[key<"error">()] = solution.error;
  fields[key<"rank">()] = or_none(solution.rank);
  fields[key<"qr_difference">()] = or_none(solution.qr_difference);
  return fields;
}

SolveOptions solve_options(nb::handle start, double l2, bool check, const nb::dict& given) {
  SolveOptions options{.descent = options_from(given), .l2 = l2, .check = check};
  if (!start.is_none()) options.start = vector_of(nb::cast<Array<double>>(start));
  return options;
}

nb::dict run_solve(nb::handle matrix, nb::handle b, nb::handle start, double l2, bool check,
                   const nb::dict& given) {
  const SolveOptions options = solve_options(start, l2, check, given);
  const LinearMap map = map_of(matrix);
  const ConstSpan side = doubles_in(b);
  return fields_of(unlocked([&] { return solve_least_squares(map, side, options); }));
}

// Returns the fields of `Sides`.
nb::tuple run_solve_each(nb::handle matrix, nb::handle b, nb::handle start, double l2, bool check,
                         const nb::dict& given) {
  const SolveOptions options = solve_options(start, l2, check, given);
  const LinearMap map = map_of(matrix);
  const auto sides = std::get<MatrixView<const double>>(matrix_of(b));
  const Solutions all = unlocked([&] { return solve_for_each_column(map, sides, options); });
  nb::list reports, report_of;
  for (const Solution& report : all.reports) reports.append(fields_of(report));
  for (const std::size_t index : all.report_of) report_of.append(index);
  return nb::make_tuple(all.worst, to_array(all.x), to_array(all.start_losses), to_array(all.losses),
                        to_array(all.residual_norms), reports, report_of);
}

}  // namespace

void bind_least_squares(nb::module_& module) {
  using nb::arg;
  module.def("solve", run_solve, arg(), arg(), arg().none(), arg(), arg(), arg());
  module.def("solve_each", run_solve_each, arg(), arg(), arg().none(), arg(), arg(), arg());
}

}  // namespace thalweg::python
