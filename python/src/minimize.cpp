#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include <thalweg/formula/formula.hpp>
#include <thalweg/minimize/analyze.hpp>
#include <thalweg/minimize/minimize.hpp>

#include "arrays.hpp"
#include "callbacks.hpp"
#include "options.hpp"
#include "results.hpp"

namespace thalweg::python {
namespace {

// What Python's result holds of every run, even one whose path is too large to keep.
struct StepLog {
  Vector losses;
  Vector last_gradient;

  void listen_to(Options& options) {
    options.on_step = [this, next = std::move(options.on_step)](const Progress& progress) {
      losses.push_back(progress.loss);
      last_gradient.assign(progress.gradient.begin(), progress.gradient.end());
      if (next) next(progress);
    };
  }
};

nb::dict run_minimize(nb::handle loss, const Array<double>& start, const nb::dict& given) {
  Options options = options_from(given);
  const Objective objective = objective_from(loss, options.names);
  StepLog log;
  log.listen_to(options);
  const Result result = unlocked([&] { return minimize(objective, span_of(start), options); });
  nb::dict fields = to_dict(result);
  if (log.losses.empty()) return fields;
  fields["losses"] = to_array(log.losses);
  if (result.diagnosis) {
    fields["jac"] = to_array(result.diagnosis->gradient);
  } else if (log.losses.back() == result.loss) {
    fields["jac"] = to_array(log.last_gradient);
  }
  return fields;
}

nb::dict run_analyze(nb::handle loss, const Array<double>& point,
                     const std::vector<std::pair<std::string, std::size_t>>& groups, double within,
                     bool seek_minimum, std::size_t products, const nb::dict& given) {
  AnalyzeOptions options{
      .descent = options_from(given), .within = within, .seek_minimum = seek_minimum, .products = products};
  for (const auto& [name, size] : groups) options.groups.push_back({name, size});
  const Objective objective = objective_from(loss, options.descent.names);
  return to_dict(unlocked([&] { return analyze(objective, span_of(point), options); }));
}

}  // namespace

void bind_minimize(nb::module_& module) {
  module.def("minimize", run_minimize);
  module.def("analyze", run_analyze);
  module.def("variables", [](const std::string& text) { return Formula(text).variables(); });
}

}  // namespace thalweg::python
