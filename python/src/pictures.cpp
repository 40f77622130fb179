#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cerrno>

#include <thalweg/io/output_file.hpp>
#include <thalweg/plot/figure.hpp>
#include <thalweg/plot/runs.hpp>

#include "arrays.hpp"
#include "callbacks.hpp"
#include "explorer.hpp"
#include "options.hpp"

namespace thalweg::python {
namespace {

template <class T>
T field(nb::handle object, const char* name) {
  return nb::cast<T>(object.attr(name));
}

Vector numbers(nb::handle object, const char* name) { return vector_of(field<Array<double>>(object, name)); }

// From the tuples of `_display`.
std::string draw(const std::string& title, const nb::list& panels) {
  plot::Figure figure{.title = title};
  for (const nb::handle given : panels) {
    plot::Panel& panel = figure.panels.emplace_back(plot::Panel{field<std::string>(given, "title"),
                                                                {field<std::string>(given, "x")},
                                                                {field<std::string>(given, "y")}});
    for (const nb::handle series : field<nb::list>(given, "series")) {
      panel.series.push_back({field<std::string>(series, "label"), numbers(series, "x"), numbers(series, "y"),
                              field<bool>(series, "points") ? plot::Mark::points : plot::Mark::line});
    }
  }
  return unlocked([&] { return plot::to_svg(figure); });
}

// What the pictures use of a `Result`.
Run run_of(nb::handle result) {
  Run run{.method = field<std::string>(result, "method"),
          .loss = field<double>(result, "fun"),
          .losses = numbers(result, "losses")};
  for (const Outcome drawn : {Outcome::converged, Outcome::diverged, Outcome::unbounded}) {
    if (name_of(drawn) == field<std::string>(result, "outcome")) run.outcome = drawn;
  }
  run.parameters = numbers(result, "x");
  return run;
}

std::string draw_losses(nb::handle result) {
  const Run run = run_of(result);
  const plot::LabelledRun only{"", &run};
  return plot::to_svg({.panels = {plot::loss_panel({&only, 1})}});
}

std::string draw_descent(const std::string& title, nb::handle result, nb::handle loss,
                         const nb::dict& given) {
  Run run = run_of(result);
  for (const nb::handle point : field<nb::object>(result, "path")) {
    run.path.push_back(vector_of(nb::cast<Array<double>>(point)));
  }
  const Options options = options_from(given);
  const Objective objective = objective_from(loss, options.names);
  const plot::LabelledRun only{"", &run};
  return unlocked([&] { return plot::to_svg(plot::descent_figure(title, objective, {&only, 1}, options)); });
}

std::string explore(nb::handle loss, const std::string& title, const std::vector<std::string>& names,
                    const nb::dict& given) {
  web::ExploreOptions options{.preset = nb::cast<std::string>(given["preset"]),
                              .start = nb::cast<std::vector<std::pair<std::string, double>>>(given["start"]),
                              .methods = nb::cast<std::vector<std::string>>(given["methods"]),
                              .rates = vector_of(nb::cast<Array<double>>(given["rates"])),
                              .within = nb::cast<std::optional<double>>(given["within"])};
  const Options shared = options_from(nb::cast<nb::dict>(given["descent"]));
  options.momentum = shared.momentum;
  options.steps = shared.stop.steps;
  if (nb::isinstance<nb::str>(loss)) {
    options.formula = nb::cast<std::string>(loss);
  } else {
    options.loss = web::Loss{title, names, objective_from(loss, names)};
  }
  return unlocked([&] { return web::Explorer(options).exported_page(); });
}

// Fails as Python's `open` does, and like it takes `-` for the name of a file.
void write_text(const nb::bytes& name, const std::string& text) {
  const std::string path(name.c_str(), name.size());
  try {
    const nb::gil_scoped_release release;
    write_file(path == "-" ? "./-" : path, text);
  } catch (const WriteError& error) {
    errno = error.code();
    PyErr_SetFromErrnoWithFilename(PyExc_OSError, path.c_str());
    throw nb::python_error();
  }
}

}  // namespace

void bind_pictures(nb::module_& module) {
  module.def("draw", draw);
  module.def("draw_losses", draw_losses);
  module.def("draw_descent", draw_descent);
  module.def("explore", explore);
  module.def("write_text", write_text);
}

}  // namespace thalweg::python
