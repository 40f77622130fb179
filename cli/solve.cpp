#include <fmt/core.h>

#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/matrix_market.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "commands.hpp"
#include "descent_options.hpp"
#include "monitor.hpp"
#include "report.hpp"
#include "run_files.hpp"
#include "several_machines.hpp"
#include "text_table.hpp"

namespace thalweg::cli {
namespace {

constexpr std::size_t most_shown = 20;

// Counted from 1, as in the files.
std::vector<std::string> entry_names(std::size_t count) {
  std::vector<std::string> names;
  for (std::size_t j = 1; j <= count; ++j) names.push_back(fmt::format("x{}", j));
  return names;
}

// The plot needs only the residuals, which spares it the memory of a whole path.
Solution watched_run(const LinearSystem& system, SolveOptions options, Vector& residuals) {
  const Monitor monitor(options.descent);
  options.descent.on_step = [&, show = options.descent.on_step](const Progress& progress) {
    residuals.push_back(std::sqrt(progress.loss * static_cast<double>(system.a.rows)));
    if (show) show(progress);
  };
  return std::visit([&](const auto& a) { return solve_least_squares(a.view(), system.b, options); },
                    system.a.own_rows);
}

plot::Figure residual_figure(const Solution& solution, const Vector& residuals, bool damped) {
  const plot::Axis y{damped ? "residual, with the damping" : "residual ‖Ax − b‖", plot::Scale::log};
  return {.panels = {{.title = "Residual by step",
                      .x = {"step"},
                      .y = y,
                      .series = {{solution.method, {}, residuals}}}}};
}

Json json_of(Solution solution, const Arguments& arguments) {
  Json report = cli::json_of(static_cast<const Run&>(solution));
  if (!arguments.has("--out")) report.set("solution", solution.parameters);
  report.set("residual_norm", solution.residual_norm)
      .set("condition_number", solution.condition_number)
      .set("error", solution.error)
      .set("rank", solution.rank);
  if (solution.qr_difference) report.set("closed_form", Json().set("difference", solution.qr_difference));
  if (!solution.diagnosis) return report;
  // Vectors by name suit a few parameters, not a million.
  Analysis& diagnosis = *solution.diagnosis;
  const bool few = solution.parameters.size() <= 1000;
  if (!few) diagnosis.gradient.clear();
  if (!few) diagnosis.minimum.reset();
  return report.set("diagnosis", cli::json_of(diagnosis, entry_names(diagnosis.gradient.size())));
}

std::string text_of(const Solution& solution, const Arguments& arguments) {
  std::string text = summary_of(solution) + "Residual " + rounded(solution.residual_norm, 8);
  if (!std::isnan(solution.condition_number))
    text += ", condition number about " + rounded(solution.condition_number, 2);
  text += ".\n";
  if (arguments.has("--out")) return text;
  const Vector& x = solution.parameters;
  std::vector<std::vector<std::string>> rows;
  for (const std::string& name : entry_names(std::min(x.size(), most_shown)))
    rows.push_back({name, rounded(x[rows.size()], 8)});
  text += "\n" + text_table(rows);
  if (x.size() > most_shown)
    text += fmt::format("  and {} more; --out or --json gives them all.\n", x.size() - most_shown);
  return text;
}

int run(const Arguments& arguments) {
  SolveOptions options{.descent = options_from(arguments),
                       .l2 = arguments.number("--l2").value_or(0),
                       .factor = !arguments.has("--no-factor"),
                       .check = arguments.has("--check")};
  options.descent.record_path = arguments.has("--path");
  RunFiles files(arguments);
  files.open("--out");
  const std::string encoding = arguments.text("--encoding").value_or("");
  if (arguments.has("--start")) options.start = read_column(*arguments.text("--start"), encoding);
  const LinearSystem system =
      read_linear_system(*arguments.text("A"), *arguments.text("B"), encoding, arguments.ranks());
  if (arguments.has("--start") && options.start.size() != system.a.columns) {
    throw Error(fmt::format("The sizes do not match: the start has {}, but A has {}.",
                            counted(options.start.size(), "value"), counted(system.a.columns, "column")),
                {.file = *arguments.text("--start")});
  }

  if (chosen_method(options.descent) != "auto") options.descent.names = entry_names(system.a.columns);
  Vector residuals;
  const Solution solution = watched_run(system, options, residuals);
  files.write("--out", [&](OutputFile& out) { write_column(out, solution.parameters); });
  Json report = arguments.has("--json") ? json_of(solution, arguments) : Json();
  if (arguments.has("--path")) files.write_path(solution, entry_names(system.a.columns), report);
  files.write_plot([&] { return residual_figure(solution, residuals, options.l2 > 0); });
  return files.finish(exit_status(solution), report, [&] { return text_of(solution, arguments); });
}

}  // namespace

Command solve_command() {
  using Kind = Option::Kind;
  OptionGroup method = method_options("One of " + listed(solve_method_names(), 20));
  method.options.push_back({"--no-factor", "", "Only iterate, even where a factorisation would be cheap"});
  method.options.push_back(mpi_option());
  const OptionGroup problem{
      "Problem",
      {{"--l2", "X", "Minimise ‖Ax − b‖²/m + X‖x‖², for m rows"},
       {"--start", "X0.mtx", "Start from this column, not from zero", Kind::input_file},
       {"--check", "", "Compare with QR, if that fits in memory"},
       {"--out", "X.mtx", "Write the solution; - is standard output", Kind::output_file},
       {"--encoding", "NAME", "Of the files, if not UTF-8"}}};
  return {"solve",
          "Minimise ‖Ax − b‖ for a matrix of any size and shape",
          "solve examples/levelling.mtx examples/levelling_rises.txt",
          {{"A", "", "The matrix, as a Matrix Market file", Kind::input_file, true},
           {"B", "", "The right side: Matrix Market, or a number on each line", Kind::input_file, true}},
          {problem, method, stopping_options(), run_file_options()},
          run};
}

}  // namespace thalweg::cli
