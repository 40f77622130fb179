#pragma once
#include <optional>
#include <string>
#include <vector>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/descent/run.hpp>
#include <thalweg/io/output_file.hpp>
#include <thalweg/plot/figure.hpp>

#include "arguments.hpp"
#include "json.hpp"

namespace thalweg::cli {

/// The files of `--path` and `--plot`. Build it before the run, so that a bad path is refused at once.
class RunFiles {
 public:
  explicit RunFiles(const Arguments& arguments);

  /// Does nothing without `--path`. With `--path -` and `--json`, the path goes into the report.
  void write_path(const Run& run, const std::vector<std::string>& names, Json& report);
  /// Does nothing without `--plot`.
  void write_plot(FunctionRef<plot::Figure()> draw);

 private:
  bool path_in_report_;
  std::optional<OutputFile> path_;
  std::optional<OutputFile> plot_;
};

}  // namespace thalweg::cli
