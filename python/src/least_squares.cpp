#include <variant>

#include <thalweg/least_squares/solve.hpp>

#include "arrays.hpp"
#include "callbacks.hpp"
#include "options.hpp"
#include "results.hpp"

namespace thalweg::python {
namespace {

LinearMap map_of(nb::handle matrix) {
  if (!nb::hasattr(matrix, "rmatvec")) {
    return std::visit([](const auto& view) { return LinearMap(view); }, matrix_of(matrix));
  }
  // The fields of a named tuple live as long as it does.
  const nb::object shape = matrix.attr("shape");
  return LinearFunctions{nb::cast<std::size_t>(shape[0]), nb::cast<std::size_t>(shape[1]),
                         vector_function(nb::getattr(matrix, "matvec"), "matvec"),
                         vector_function(nb::getattr(matrix, "rmatvec"), "rmatvec")};
}

nb::dict run_solve(nb::handle matrix, const Array<double>& b, const Array<double>& start, double l2,
                   bool check, const nb::dict& given) {
  const SolveOptions options{
      .descent = options_from(given), .l2 = l2, .start = vector_of(start), .check = check};
  const LinearMap map = map_of(matrix);
  const Solution solution = unlocked([&] { return solve_least_squares(map, span_of(b), options); });
  nb::dict fields = to_dict(solution);
  fields["residual_norm"] = solution.residual_norm;
  fields["condition_number"] = solution.condition_number;
  fields["error"] = solution.error;
  fields["rank"] = or_none(solution.rank);
  fields["qr_difference"] = or_none(solution.qr_difference);
  return fields;
}

}  // namespace

void bind_least_squares(nb::module_& module) { module.def("solve", run_solve); }

}  // namespace thalweg::python
