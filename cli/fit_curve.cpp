#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/models/curve_table.hpp>

#include "commands.hpp"
#include "compare_rates.hpp"
#include "descent_options.hpp"
#include "estimate_table.hpp"
#include "fit.hpp"
#include "monitor.hpp"
#include "report.hpp"
#include "run_files.hpp"
#include "table_options.hpp"

namespace thalweg::cli {
namespace {

using Names = std::vector<std::string>;

// Naming what is honoured keeps an option that another model adds from being ignored here.
void refuse_other_options(const Arguments& arguments) {
  Names honoured{"--start", "--weights", "--save", "--rates"};
  for (const OptionGroup& group :
       {curve_options(), table_options(), method_options(""), stopping_options(), run_file_options()}) {
    for (const Option& option : group.options) honoured.push_back(option.name);
  }
  for (const OptionGroup& group : fit_command().groups) {
    for (const Option& option : group.options) {
      if (std::ranges::count(honoured, option.name) == 0) arguments.refuse({option.name}, "with --formula");
    }
  }
}

CurveFit watched_fit(const Equation& equation, const CurveTable& table, const Start& start,
                     CurveOptions options) {
  const Monitor monitor(options.descent);
  return fit_curve(equation, table.data(), start.values, options);
}

Json json_of(const CurveFit& fit, const Equation& equation, const Names& names) {
  const auto by_name = [&](ConstSpan values) { return values.empty() ? Json() : Json::named(names, values); };
  const auto named = [&](const std::vector<std::size_t>& indices) {
    Json list = Json::array();
    for (const std::size_t j : indices) list.append(names[j]);
    return list;
  };
  Json covariance;
  for (std::size_t j = 0; j < fit.covariance.rows(); ++j)
    covariance.set(names[j], by_name(fit.covariance.row(j)));
  Json report = cli::json_of(static_cast<const Run&>(fit));
  report.set("model", "curve")
      .set("target", equation.left_text)
      .set("parameters", by_name(fit.parameters))
      .set("standard_errors", by_name(fit.inference.standard_errors))
      .set("p_values", by_name(fit.inference.p_values))
      .set("confidence_lower", by_name(fit.inference.lower))
      .set("confidence_upper", by_name(fit.inference.upper))
      .set("covariance", covariance)
      .set("undetermined", named(fit.undetermined))
      .set("at_bound", named(fit.at_bound))
      .set("metrics", Json()
                          .set("loss", fit.loss)
                          .set("r2", fit.r2)
                          .set("residual_standard_error", fit.residual_standard_error));
  if (fit.diagnosis) report.set("diagnosis", cli::json_of(*fit.diagnosis, names));
  return report;
}

std::string text_of(const CurveFit& fit, const Equation& equation, const Names& names, const TableUse& use) {
  std::string text =
      fmt::format("Curve {} = {}\n{}\n{}\n", equation.left_text, equation.right_text, cli::text_of(use),
                  estimate_table(names, "estimate", fit.parameters, fit.inference));
  Names figures;
  if (std::isfinite(fit.r2)) figures.push_back("R² " + rounded(fit.r2, 5));
  if (std::isfinite(fit.residual_standard_error))
    figures.push_back("residual standard error " + rounded(fit.residual_standard_error, 5));
  if (!figures.empty()) text += fmt::format("Fit: {}.\n\n", listed(figures));
  return text + summary_of(fit);
}

int fit_at_each_rate(const Arguments& arguments, RunFiles& files, const Equation& equation,
                     const CurveTable& table, const Start& start, CurveOptions options) {
  const auto run_at = [&](double rate) {
    options.descent.rate = rate;
    const CurveFit fit = watched_fit(equation, table, start, options);
    ReportedRun reported{fit, json_of(fit, equation, start.names),
                         text_of(fit, equation, start.names, table.use)};
    add_table_use(reported.report, table.use);
    return reported;
  };
  return compare_rates(arguments, files, run_at, [&](LabelledRuns runs) {
    return plot::Figure{"Fit of " + equation.left_text, {plot::loss_panel(runs)}};
  });
}

}  // namespace

OptionGroup curve_options() {
  return {"Curves",
          {{"--formula", "'y = a*exp(-b*t)'", "Fit an equation in the columns and the parameters of --start"},
           bound_option(),
           {"--absolute-weights", "",
            "The weights are 1/σ² exactly: do not scale the standard errors to the residuals"}}};
}

int fit_formula(const Arguments& arguments) {
  arguments.refuse({"--target"}, "with --formula, whose left side is the target, as in 'y = a*x'");
  refuse_other_options(arguments);
  if (!arguments.has("--weights")) arguments.refuse({"--absolute-weights"}, "without --weights");
  const Equation equation = parse_equation(*arguments.text("--formula"));
  const Start start = start_from(arguments);
  CurveOptions options{.descent = options_from(arguments),
                       .absolute_weights = arguments.has("--absolute-weights")};
  options.descent.names = start.names;
  options.descent.bounds = bounds_from(arguments, start.names);
  const DesignOptions reading = design_options_from(arguments);
  const ThreadLimit limit(options.descent.threads);
  RunFiles files(arguments);
  CurveTable table =
      read_curve_table(*arguments.text("TABLE"), equation, start.names, reading.weights, reading.table);
  if (arguments.has("--rates")) return fit_at_each_rate(arguments, files, equation, table, start, options);
  const CurveFit fit = watched_fit(equation, table, start, options);
  if (!fit.inference.note.empty()) table.use.notes.push_back(fit.inference.note);

  Json report = json_of(fit, equation, start.names);
  add_table_use(report, table.use);
  const std::string saved = files.save(
      fit, [&] { return curve_model(table.coding, equation, start.names, fit.parameters)->saved(); }, report);
  files.write_path(fit, start.names, report);
  files.write_plot([&] { return curve_figure(equation, table.data(), start.names, fit.parameters); });
  return files.finish(exit_status(fit), report,
                      [&] { return text_of(fit, equation, start.names, table.use) + saved; });
}

}  // namespace thalweg::cli
