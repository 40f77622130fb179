#include <fmt/core.h>

#include <thalweg/base/wording.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/minimize/formula_objective.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/plot/runs.hpp>

#include "commands.hpp"
#include "compare_rates.hpp"
#include "descent_options.hpp"
#include "monitor.hpp"
#include "report.hpp"
#include "run_files.hpp"
#include "text_table.hpp"

namespace thalweg::cli {
namespace {

Result watched_run(const Objective& objective, const Start& start, Options options) {
  const Monitor monitor(options);
  return minimize(objective, start.values, options);
}

Json json_of(const Result& result, const Start& start) {
  Json report = cli::json_of(static_cast<const Run&>(result));
  report.set("parameters", Json::named(start.names, result.parameters));
  if (result.diagnosis) report.set("diagnosis", cli::json_of(*result.diagnosis, start.names));
  return report;
}

std::string text_of(const Result& result, const Start& start) {
  std::vector<std::vector<std::string>> rows;
  for (std::size_t i = 0; i < start.names.size(); ++i) {
    rows.push_back({start.names[i], rounded(result.parameters[i], 8)});
  }
  return fmt::format("{}\n{}", summary_of(result), text_table(rows));
}

int run(const Arguments& arguments) {
  const Formula formula(*arguments.text("FORMULA"));
  const Start start = start_from(arguments);
  const Objective objective = objective_of(formula, start.names);
  Options options = options_from(arguments);
  options.names = start.names;
  options.bounds = bounds_from(arguments, start.names);
  const auto draw = [&](LabelledRuns runs) {
    return plot::descent_figure(formula.text(), objective, runs, options);
  };
  const auto run_at = [&](double rate) {
    options.rate = rate;
    const Result result = watched_run(objective, start, options);
    return ReportedRun{result, json_of(result, start), text_of(result, start)};
  };
  RunFiles files(arguments);
  if (arguments.has("--rates")) return compare_rates(arguments, files, run_at, draw);

  const Result result = watched_run(objective, start, options);
  Json report = json_of(result, start);
  files.write_path(result, start.names, report);
  files.write_plot([&] {
    const plot::LabelledRun only{options.rate ? "rate " + rounded(*options.rate, 6) : "", &result};
    return draw({&only, 1});
  });
  return files.finish(exit_status(result), report, [&] { return text_of(result, start); });
}

}  // namespace

Command minimize_command() {
  OptionGroup method = method_options("One of " + listed(method_names(), 20));
  method.options.push_back(rates_option());
  return {"minimize",
          "Minimise a formula, and check that the point is a minimum",
          "minimize '(x-2)^2+5*(y-1)^2' --start x=-2,y=3",
          {{.name = "FORMULA", .help = "The loss", .required = true}},
          {{"Problem", {start_option(true), bound_option()}}, method, stopping_options(), run_file_options()},
          run};
}

}  // namespace thalweg::cli
