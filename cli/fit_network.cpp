#include <fmt/core.h>

#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/models/network_model.hpp>

#include "compare_rates.hpp"
#include "descent_options.hpp"
#include "fit.hpp"
#include "monitor.hpp"
#include "report.hpp"
#include "run_files.hpp"
#include "table_options.hpp"
#include "text_table.hpp"

namespace thalweg::cli {
namespace {

std::vector<std::size_t> hidden_from(const Arguments& arguments) {
  std::vector<std::size_t> widths;
  for (const double width : arguments.numbers("--hidden")) {
    if (width < 1 || width > Shape::most_units || width != std::floor(width)) {
      throw Error(fmt::format("--hidden takes whole numbers from 1 to {}, such as 64,64, but got {}.",
                              Shape::most_units, rounded(width, 15)));
    }
    widths.push_back(static_cast<std::size_t>(width));
  }
  if (widths.empty()) throw Error("--hidden takes the width of each hidden layer, such as 64,64.");
  return widths;
}

NetworkOptions network_options_from(const Arguments& arguments) {
  NetworkOptions options{.descent = options_from(arguments),
                         .batch = arguments.count("--batch", 1),
                         .epochs = arguments.count("--epochs", 1),
                         .l2 = arguments.number("--l2").value_or(0),
                         .validation_share = parse_number(arguments.text("--validation").value_or(""))};
  options.descent.record_path = arguments.has("--path");
  if (arguments.has("--hidden")) options.hidden = hidden_from(arguments);
  if (arguments.has("--activation")) options.activation = activation_named(*arguments.text("--activation"));
  return options;
}

NetworkFit watched_training(NetworkProblem& problem, NetworkOptions options) {
  const Monitor monitor(options.descent);
  return train_network(problem, options);
}

Json json_of(const NetworkMetrics& metrics, bool classifies) {
  return Json()
      .set("loss", metrics.loss)
      .set(classifies ? "accuracy" : "r2", classifies ? metrics.accuracy : metrics.r2);
}

Json report_of(const NetworkFit& fit, const TableUse& use) {
  const Shape& shape = fit.network.shape;
  Json report = cli::json_of(fit);
  report.set("model", "network")
      .set("layers", shape.widths)
      .set("activation", name_of(shape.activation))
      .set("parameter_count", shape.parameter_count())
      .set("batch", fit.batch)
      .set("epochs", fit.epochs)
      .set("kept_epoch", fit.checkpoints[fit.kept].epoch)
      .set("dead_units", fit.dead_units)
      .set("metrics", json_of(fit.metrics, fit.network.classifies));
  if (fit.validation_metrics)
    report.set("validation_metrics", json_of(*fit.validation_metrics, fit.network.classifies));
  if (fit.diagnosis) report.set("diagnosis", cli::json_of(*fit.diagnosis, {}));
  add_table_use(report, use);
  return report;
}

std::string text_of(const NetworkFit& fit) {
  const Shape& shape = fit.network.shape;
  std::string widths;
  for (const std::size_t width : shape.widths)
    widths += fmt::format("{}{}", widths.empty() ? "" : "-", width);
  std::vector<std::vector<std::string>> rows{{"rows", "loss", fit.network.classifies ? "accuracy" : "R²"}};
  const auto add_row = [&](const char* name, const NetworkMetrics& metrics) {
    rows.push_back({name, rounded(metrics.loss, 5),
                    metrics.accuracy ? fmt::format("{:.2f}%", 100 * *metrics.accuracy)
                    : metrics.r2     ? fmt::format("{:.4f}", *metrics.r2)
                                     : ""});
  };
  add_row("training", fit.metrics);
  if (fit.validation_metrics) add_row("validation", *fit.validation_metrics);
  return fmt::format("{}Layers {} with {}: {}, in batches of {}.\n\n{}\n", summary_of(fit), widths,
                     name_of(shape.activation), counted(shape.parameter_count(), "parameter"), fit.batch,
                     text_table(rows));
}

int train_at_each_rate(const Arguments& arguments, RunFiles& files, NetworkProblem& problem,
                       NetworkOptions options) {
  options.descent.record_path = arguments.has("--plot");
  const auto run_at = [&](double rate) {
    options.descent.rate = rate;
    const NetworkFit fit = watched_training(problem, options);
    return ReportedRun{fit, report_of(fit, problem.design.use),
                       text_of(fit) + cli::text_of(problem.design.use)};
  };
  return compare_rates(arguments, files, run_at, [&](LabelledRuns runs) {
    return plot::Figure{"A network for " + problem.design.coding.target, {plot::loss_panel(runs)}};
  });
}

}  // namespace

OptionGroup network_options() {
  return {"Networks (--model network)",
          {{"--hidden", "64,64", "The width of each hidden layer (default: by the number of inputs)"},
           {"--activation", "NAME", "relu (default), tanh, gelu, logistic or identity"},
           {.name = "--resume",
            .value = "MODEL.json",
            .help = "Go on training a saved network; --save may name the same file",
            .kind = Option::Kind::input_file,
            .replaced_by = "--save"}}};
}

int fit_network(const Arguments& arguments) {
  arguments.refuse({"--no-intercept", "--l1", "--start", "--check", "--gradient-tolerance", "--mpi"},
                   "to a network");
  const NetworkOptions options = network_options_from(arguments);
  DesignOptions design_options = design_options_from(arguments);
  design_options.validation_share = 0;  // The network holds out its share itself, from each class alike.
  RunFiles files(arguments);

  NetworkProblem problem =
      read_network_problem(*arguments.text("TABLE"), design_options, arguments.text("--resume"));
  if (arguments.has("--rates")) return train_at_each_rate(arguments, files, problem, options);
  const NetworkFit fit = watched_training(problem, options);
  const Coding& coding = problem.design.coding;

  Json report = report_of(fit, problem.design.use);
  // A network that was still learning when its budget ran out is worth keeping, if only to resume.
  const Run worth{.outcome = fit.outcome == Outcome::stalled ? Outcome::stopped : fit.outcome};
  const std::string saved =
      files.save(worth, [&] { return NetworkModel(coding, fit.network).saved(); }, report);
  files.write_path(fit, {}, report);
  files.write_plot([&] { return training_figure("A network for " + coding.target, fit); });
  return files.finish(exit_status(fit), report,
                      [&] { return text_of(fit) + cli::text_of(problem.design.use) + saved; });
}

}  // namespace thalweg::cli
