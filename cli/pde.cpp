#include <fmt/core.h>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>
#include <thalweg/models/pde_model.hpp>
#include <thalweg/pde/solve.hpp>

#include "commands.hpp"
#include "descent_options.hpp"
#include "file_rules.hpp"
#include "monitor.hpp"
#include "report.hpp"
#include "run_files.hpp"
#include "table_options.hpp"
#include "text_table.hpp"

namespace thalweg::cli {
namespace {

using Kind = Option::Kind;

void check_usage(const Arguments& arguments) {
  if (arguments.has("--at") != arguments.has("--out")) {
    throw Error(
        "--at and --out go together: the points, and where to write the values (- is standard output).");
  }
}

pde::SolveResult watched_run(const pde::Problem& problem, pde::SolveOptions options) {
  const Monitor monitor(options.descent);
  return pde::solve(problem, options);
}

Json json_of(const pde::SolveResult& result, const pde::Problem& problem) {
  Json residuals = Json::array();
  for (const pde::Residual& residual : result.residuals) {
    residuals.append(Json()
                         .set("statement", residual.statement)
                         .set("residual", residual.relative)
                         .set("worst_point", Json::named(problem.coordinate_names(), residual.worst_point)));
  }
  Json report = cli::json_of(static_cast<const Run&>(result));
  report.set("residual", result.residual)
      .set("residuals", residuals)
      .set("parameters", Json::named(problem.parameter_names(), result.parameters))
      .set("widths", result.solution.widths);
  if (result.misfit) report.set("misfit", result.misfit);
  if (result.diagnosis) report.set("diagnosis", cli::json_of(*result.diagnosis, {}));
  return report;
}

// Every row is padded to the longest.
std::string shortened(const std::string& statement) {
  return statement.size() > 80 ? cited(statement) : statement;
}

std::string text_of(const pde::SolveResult& result, const pde::Problem& problem) {
  std::vector<std::vector<std::string>> residuals{{"", "residual"}}, parameters;
  for (const pde::Residual& residual : result.residuals) {
    residuals.push_back({shortened(residual.statement), rounded(residual.relative, 2)});
  }
  for (const pde::Statement& condition : result.solution.frame.conditions) {
    residuals.push_back({shortened(condition.text), "built in"});
  }
  for (std::size_t k = 0; k < problem.parameters.size(); ++k) {
    parameters.push_back({problem.parameters[k].name, rounded(result.parameters[k], 6)});
  }
  return fmt::format("{}\n{}{}", summary_of(result), text_table(residuals),
                     parameters.empty() ? "" : "\n" + text_table(parameters));
}

int run(const Arguments& arguments) {
  check_usage(arguments);
  pde::SolveOptions options{.descent = options_from(arguments)};
  options.descent.record_path = false;
  options.tolerance = arguments.number("--tolerance").value_or(options.tolerance);
  const ThreadLimit limit(options.descent.threads);
  const TableOptions tables = table_options_from(arguments);
  const pde::Problem problem = pde::read_problem(*arguments.text("PROBLEM"), tables);
  protect_input(files_given(pde_command(), arguments), arguments, problem.data_file, "the problem's data");
  pde::Samples points, reference;
  if (const auto path = arguments.text("--at")) points = pde::read_points(problem, *path, tables);
  if (const auto path = arguments.text("--reference")) reference = pde::read_samples(problem, *path, tables);
  RunFiles files(arguments);
  files.open("--out");

  const pde::SolveResult result = watched_run(problem, options);
  Json report = json_of(result, problem);
  std::string text = text_of(result, problem);
  if (arguments.has("--reference")) {
    const double error = pde::relative_error(result.solution, reference);
    report.set("relative_error", error);
    text += fmt::format("\nRelative error against the reference: {}.\n", rounded(error, 2));
  }
  std::vector<std::string> notes = problem.data.notes;
  for (const auto* table : {&points, &reference})
    notes.insert(notes.end(), table->notes.begin(), table->notes.end());
  for (const std::string& note : notes) text += note + '\n';
  report.set("notes", notes);
  files.write("--out", [&](OutputFile& out) { pde::write_values(result.solution, points.coordinates, out); });
  text += files.save(result, [&] { return pde_model(result.solution)->saved(); }, report);
  files.write_plot([&] { return pde::figure_of(problem, result); });
  return files.finish(exit_status(result), report, [&] { return text; });
}

}  // namespace

Command pde_command() {
  OptionGroup stopping = stopping_options();
  stopping.options.insert(
      stopping.options.begin(),
      {"--tolerance", "X", "The relative residual to reach on fresh points (default 1e-4)"});
  const OptionGroup results{
      "Results",
      {{"--at", "POINTS.csv", "A table with a column for each coordinate", Kind::input_file},
       {"--out", "VALUES.csv", "Write the unknowns at those points; - is standard output", Kind::output_file},
       {"--reference", "VALUES.csv", "Report the error against these values", Kind::input_file},
       {"--save", "MODEL.json", "Save the solution for predict", Kind::output_file},
       {"--plot", "FILE.svg", "Draw the solution, the residual and the loss", Kind::output_file}}};
  return {"pde",
          "Solve a differential equation, or find its constants from data",
          "pde examples/wall.toml --plot wall.svg",
          {{.name = "PROBLEM", .help = "A TOML file", .kind = Kind::input_file, .required = true}},
          {results, stopping, method_options("auto (Levenberg-Marquardt, lm), or a method of minimize"),
           table_options()},
          run};
}

}  // namespace thalweg::cli
