#include "compare_rates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>

#include "report.hpp"

namespace thalweg::cli {

Option rates_option() {
  return {"--rates", "R1,R2", "Compare several rates; --plot draws them on one slide"};
}

int compare_rates(const Arguments& arguments, RunFiles& files, FunctionRef<ReportedRun(double rate)> run_at,
                  FunctionRef<plot::Figure(LabelledRuns)> draw) {
  arguments.refuse({"--rate", "--path", "--save"}, "with --rates");
  const Vector rates = arguments.numbers("--rates");
  if (rates.empty()) throw Error("--rates needs one or more rates, such as 0.01,0.1.");
  for (const double rate : rates) validate(Options{.rate = rate});

  std::vector<ReportedRun> runs;
  runs.reserve(rates.size());  // The labelled runs point into it.
  std::vector<plot::LabelledRun> labelled;
  Json reports = Json::array();
  std::string text;
  for (const double rate : rates) {
    ReportedRun& latest = runs.emplace_back(run_at(rate));
    labelled.push_back({"rate " + rounded(rate, 6), &latest.run});
    reports.append(latest.report.set("rate", rate));
    text += fmt::format("{}Rate {}. {}", text.empty() ? "" : "\n", rounded(rate, 6), latest.text);
    if (latest.run.stopped_by == StoppedBy::interrupt) break;
  }
  files.write_plot([&] { return draw(labelled); });
  ReportedRun& best = *std::ranges::min_element(runs, {}, [](const ReportedRun& one) {
    return std::pair(!succeeded(one.run.outcome), std::isnan(one.run.loss) ? infinity : one.run.loss);
  });
  return files.finish(
      exit_status(runs.back().run.stopped_by == StoppedBy::interrupt ? runs.back().run : best.run),
      best.report.set("runs", reports), [&] { return text; });
}

}  // namespace thalweg::cli
