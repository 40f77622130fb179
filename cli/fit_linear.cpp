#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>
#include <thalweg/plot/runs.hpp>

#include "compare_rates.hpp"
#include "estimate_table.hpp"
#include "fit.hpp"
#include "monitor.hpp"
#include "report.hpp"
#include "run_files.hpp"
#include "table_options.hpp"

namespace thalweg::cli {
namespace {

// {name: value}, or with more than two classes {class: {name: value}}. Null where there are no values.
Json by_name(const GlmOptions& options, ConstSpan values) {
  if (values.empty()) return {};
  std::vector<std::string> names = options.column_names;
  if (options.form.intercept) names.emplace_back("intercept");
  if (options.form.outputs() == 1) return Json::named(names, values);
  Json classes;
  for (std::size_t k = 0; k < options.form.outputs(); ++k) {
    classes.set(options.class_names[k], Json::named(names, values.subspan(k * names.size(), names.size())));
  }
  return classes;
}

Json json_of(const GlmMetrics& metrics) {
  Json object = Json().set("loss", metrics.loss);
  if (metrics.r2) object.set("r2", metrics.r2);
  if (metrics.accuracy) object.set("accuracy", metrics.accuracy);
  if (metrics.deviance) object.set("deviance", metrics.deviance).set("null_deviance", metrics.null_deviance);
  return object;
}

Json names_of(const GlmOptions& options, const auto& items, auto column_of) {
  Json names = Json::array();
  for (const auto& item : items) names.append(options.column_names[std::invoke(column_of, item)]);
  return names;
}

Json json_of(const TableProblem& problem, const TableFit& fit) {
  const GlmOptions& options = problem.options;
  Json report = cli::json_of(static_cast<const Run&>(fit));
  report.set("model", name_of(options.form.family)).set("target", problem.design.coding.target);
  if (!options.class_names.empty()) report.set("classes", options.class_names);
  report.set("parameters", by_name(options, fit.parameters))
      .set("standard_errors", by_name(options, fit.inference.standard_errors))
      .set("p_values", by_name(options, fit.inference.p_values))
      .set("confidence_lower", by_name(options, fit.inference.lower))
      .set("confidence_upper", by_name(options, fit.inference.upper))
      .set("metrics", json_of(fit.metrics))
      .set("redundant_columns", names_of(options, fit.redundant, &RedundantColumn::column));
  if (fit.validation_metrics) report.set("validation_metrics", json_of(*fit.validation_metrics));
  if (fit.exact) report.set("exact_columns", names_of(options, fit.exact_columns, std::identity()));
  if (fit.separation) {
    Json rows = Json::named({}, {});
    for (const Separation::Column& one : fit.separation->columns)
      rows.set(options.column_names[one.column], one.rows);
    report.set("separation", Json()
                                 .set("rows", fit.separation->rows)
                                 .set("columns", rows)
                                 .set("suggested_l2", fit.separation->suggested_l2));
  }
  if (fit.closed_form) {
    report.set("closed_form", Json()
                                  .set("parameters", by_name(options, fit.closed_form->parameters))
                                  .set("difference", fit.closed_form->difference));
  }
  TableUse use = problem.design.use;
  if (!fit.inference.note.empty()) use.notes.push_back(fit.inference.note);
  add_table_use(report, use);
  if (fit.diagnosis) report.set("diagnosis", cli::json_of(*fit.diagnosis, problem.names));
  return report;
}

std::string baselines(const Coding& coding) {
  std::vector<std::string> firsts;
  for (const Feature& feature : coding.features) {
    if (feature.levels.size() > 1 && feature.has_baseline)
      firsts.push_back(escaped(feature.name + "=" + feature.levels[0]));
  }
  return firsts.empty() ? "" : fmt::format("Levels are measured against {}.\n", listed(firsts, 12));
}

std::string text_of(const GlmMetrics& metrics, std::string_view heading) {
  std::vector<std::string> figures;
  if (metrics.r2)
    figures.push_back(fmt::format("R² {}, root mean squared error {}",
                                  std::isnan(*metrics.r2) ? "undefined" : rounded(*metrics.r2, 5),
                                  rounded(std::sqrt(metrics.loss), 5)));
  if (metrics.accuracy) figures.push_back(fmt::format("accuracy {:.2f}%", 100 * *metrics.accuracy));
  if (metrics.deviance) figures.push_back(fmt::format("deviance {}", rounded(*metrics.deviance, 7)));
  if (metrics.null_deviance)
    figures.back() += fmt::format(" ({} with no features)", rounded(*metrics.null_deviance, 7));
  return figures.empty() ? "" : fmt::format("{}: {}.\n", heading, listed(figures));
}

// How many coefficients at the front are the zeros of a class that the others are measured against.
std::size_t reference_zeros(const GlmOptions& options, ConstSpan coefficients) {
  if (options.form.outputs() == 1 || options.l1 > 0 || options.l2 > 0) return 0;
  const ConstSpan first = coefficients.first(coefficients.size() / options.form.outputs());
  return std::ranges::all_of(first, [](double value) { return value == 0; }) ? first.size() : 0;
}

std::string text_of(const TableProblem& problem, const TableFit& fit) {
  const std::size_t zeros = reference_zeros(problem.options, fit.parameters);
  const std::string table =
      estimate_table(problem.names, "coefficient", fit.parameters, fit.inference,
                     fit.closed_form ? ConstSpan(fit.closed_form->parameters) : ConstSpan(), zeros);
  std::string text = fmt::format("{}\n{}\n{}\n{}", problem.description, cli::text_of(problem.design.use),
                                 table, baselines(problem.design.coding));
  if (zeros > 0)
    text += fmt::format("Classes are measured against {}.\n", cited(problem.options.class_names[0]));
  if (!fit.inference.note.empty()) text += fit.inference.note + '\n';
  text += text_of(fit.metrics, fit.validation_metrics ? "Training" : "Fit");
  if (fit.validation_metrics) text += text_of(*fit.validation_metrics, "Validation");
  if (fit.closed_form) {
    text += fmt::format("The largest relative difference from the closed form is {}.\n",
                        rounded(fit.closed_form->difference, 2));
  }
  return fmt::format("{}\n{}", text, summary_of(fit));
}

plot::Figure figure_of(const TableProblem& problem, LabelledRuns runs) {
  const std::string title = fmt::format("Fit of {}", problem.design.coding.target);
  const bool mappable =
      problem.names.size() <= 2 && problem.options.l1 == 0 && problem.options.descent.ranks->count() == 1;
  if (!mappable) return {.title = title, .panels = {plot::loss_panel(runs)}};
  return plot::descent_figure(title, glm_objective(problem.observations(), problem.options), runs,
                              {.names = problem.names});
}

TableFit watched_fit(TableProblem& problem, bool check) {
  const Monitor monitor(problem.options.descent);
  return fit_table(problem, check);
}

int fit_at_each_rate(const Arguments& arguments, RunFiles& files, TableProblem& problem) {
  const auto run_at = [&](double rate) {
    problem.options.descent.rate = rate;
    const TableFit fit = watched_fit(problem, arguments.has("--check"));
    return ReportedRun{fit, json_of(problem, fit), text_of(problem, fit)};
  };
  return compare_rates(arguments, files, run_at, [&](LabelledRuns runs) { return figure_of(problem, runs); });
}

}  // namespace

int fit_linear(const Arguments& arguments) {
  arguments.refuse({"--hidden", "--activation", "--resume"}, "without --model network");
  const TableFitOptions options = table_fit_options_from(arguments);
  if (arguments.has("--validation") && options.design.validation_share == 0 &&
      options.design.validation_table.empty())
    throw Error("--validation 0 holds out no rows. Give a share such as 0.2, or leave the option out.");
  RunFiles files(arguments);
  TableProblem problem = read_problem(*arguments.text("TABLE"), options);
  if (arguments.has("--rates")) return fit_at_each_rate(arguments, files, problem);
  TableFit fit = watched_fit(problem, arguments.has("--check"));
  if (fit.separation) {
    fit.message += fmt::format(" This command fits: {} --l2 {}", fit_command_line(arguments, "--l2"),
                               fit.separation->suggested_l2);
  }

  Json report = arguments.has("--json") ? json_of(problem, fit) : Json();
  const std::string saved = files.save(
      fit, [&] { return linear_model(problem.design.coding, problem.options.form, fit.parameters)->saved(); },
      report);
  files.write_path(fit, problem.names, report);
  files.write_plot([&] {
    const plot::LabelledRun only{"", &fit};
    return figure_of(problem, {&only, 1});
  });
  return files.finish(exit_status(fit), report, [&] { return text_of(problem, fit) + saved; });
}

}  // namespace thalweg::cli
