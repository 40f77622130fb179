#pragma once
#include <span>
#include <string>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/plot/runs.hpp>

#include "command.hpp"
#include "json.hpp"
#include "run_files.hpp"

namespace thalweg::cli {

/// A run with its reports, for programs and for people.
struct ReportedRun {
  Run run;
  Json report;
  std::string text;
};

using LabelledRuns = std::span<const plot::LabelledRun>;

Option rates_option();

/// Makes a run at each of `--rates`, reports them all, and has `draw` put them on the slide of `--plot`.
/// Runs that fail are the point of a comparison, so it returns the exit status of the best.
int compare_rates(const Arguments& arguments, RunFiles& files, FunctionRef<ReportedRun(double rate)> run_at,
                  FunctionRef<plot::Figure(LabelledRuns)> draw);

}  // namespace thalweg::cli
