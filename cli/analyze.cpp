#include <fmt/core.h>

#include <thalweg/base/wording.hpp>
#include <thalweg/minimize/analyze.hpp>
#include <thalweg/minimize/formula_objective.hpp>

#include "commands.hpp"
#include "descent_options.hpp"
#include "report.hpp"
#include "text_table.hpp"

namespace thalweg::cli {
namespace {

std::string shown(std::optional<double> value) { return value ? rounded(*value, 6) : "none"; }

std::string text_of(const Analysis& analysis, const Start& start) {
  std::vector<std::vector<std::string>> figures{
      {""},           {"Smallest curvature"}, {"Largest curvature"}, {"Condition number"},
      {"Rate limit"}, {"Best rate"}};
  const auto add_column = [&](const char* heading, const Curvature& curvature) {
    const std::vector<std::string> cells{heading,
                                         (curvature.min_is_bound ? "at most " : "") + shown(curvature.min),
                                         shown(curvature.max),
                                         shown(curvature.condition_number),
                                         shown(curvature.rate_limit),
                                         shown(curvature.best_rate)};
    for (std::size_t row = 0; row < cells.size(); ++row) figures[row].push_back(cells[row]);
  };
  add_column(analysis.exact ? "everywhere" : "at the start", analysis.curvature);
  if (analysis.at_minimum) add_column("at the minimum", *analysis.at_minimum);

  std::vector<std::vector<std::string>> points{{"", "start", "gradient", analysis.minimum ? "minimum" : ""}};
  for (std::size_t i = 0; i < start.names.size(); ++i) {
    points.push_back({start.names[i], shown(start.values[i]), shown(analysis.gradient[i]),
                      analysis.minimum ? shown((*analysis.minimum)[i]) : ""});
  }
  return fmt::format("{}\n\n{}\n{}\n  Loss at the start: {}\n", analysis.message, text_table(figures),
                     text_table(points), shown(analysis.loss));
}

int run(const Arguments& arguments) {
  const Formula formula(*arguments.text("FORMULA"));
  const Start start = start_from(arguments);
  AnalyzeOptions options{.descent = options_from(arguments), .seek_minimum = true};
  options.descent.names = start.names;
  options.within = arguments.number("--within").value_or(options.within);
  const Analysis analysis = analyze(objective_of(formula, start.names), start.values, options);
  arguments.has("--json") ? print_json(json_of(analysis, start.names))
                          : print_text(arguments, text_of(analysis, start));
  return 0;
}

}  // namespace

Command analyze_command() {
  OptionGroup method = method_options("gd (the default), momentum, nesterov or adam");
  std::erase_if(method.options, [](const Option& option) {
    return option.name == "--schedule" || option.name == "--weight-decay";
  });
  method.options.push_back(
      {"--within", "D", "Count steps until every parameter is this near the minimum (default 0.01)"});
  return {"analyze",
          "Measure the curvature, the rate limit and the best rate",
          "analyze '(x-2)^2+5*(y-1)^2' --start x=-2,y=3 --rate 0.15",
          {{.name = "FORMULA", .help = "The loss", .required = true}},
          {{"Problem", {start_option(true)}}, method},
          run};
}

}  // namespace thalweg::cli
