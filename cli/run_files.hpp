#pragma once
#include <map>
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

/// What a run leaves behind: the files of `--save`, `--path` and `--plot`, and the report. Build it before
/// the run, so that a bad path is refused at once. A file that fails later does not cost the user the
/// others: its Error waits for `finish`. Each method does nothing if its option was not given.
class RunFiles {
 public:
  /// Borrows the arguments.
  explicit RunFiles(const Arguments& arguments);

  /// Adds the file of another option.
  void open(const std::string& option);
  /// Returns whether the file was written.
  bool write(const std::string& option, FunctionRef<void(OutputFile&)> fill);

  /// Saves only after a run that succeeded. Sets `saved` in the report, and returns a line for people.
  std::string save(const Run& run, FunctionRef<std::string()> model_text, Json& report);
  /// With `--path -` and `--json`, the path goes into the report.
  void write_path(const Run& run, const std::vector<std::string>& names, Json& report);
  void write_plot(FunctionRef<plot::Figure()> draw);

  /// Prints the report, as JSON or as text, and returns the exit status: `status` if all was written.
  int finish(int status, const Json& report, FunctionRef<std::string()> text);

 private:
  bool path_in_report() const;
  void note(const Error& error);

  const Arguments& arguments_;
  std::map<std::string, OutputFile> files_;
  std::optional<Error> failure_;
  bool reader_left_ = false;  ///< Of standard output, as `head` does.
};

}  // namespace thalweg::cli
