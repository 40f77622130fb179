#pragma once
#include <optional>
#include <string>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/descent/run.hpp>
#include <thalweg/io/output_file.hpp>

#include "command.hpp"
#include "json.hpp"

// `fit` hands its arguments to one of these by the kind of model. Each refuses the options that it cannot
// honour.
namespace thalweg::cli {

int fit_linear(const Arguments& arguments);

OptionGroup curve_options();
int fit_formula(const Arguments& arguments);

OptionGroup network_options();
int fit_network(const Arguments& arguments);

/// The file of `--save`. Build it before the run, so that a bad path is refused at once.
class SaveFile {
 public:
  explicit SaveFile(const Arguments& arguments);

  /// Saves only after a run that succeeded. Sets `saved` in the report, and returns a line for people.
  /// Does nothing without `--save`.
  std::string write(const Run& run, FunctionRef<std::string()> model_text, Json& report);

 private:
  std::string path_;
  std::optional<OutputFile> file_;
};

/// The command as it was given, without one option, quoted for a shell.
std::string fit_command_line(const Arguments& arguments, std::string_view without);

}  // namespace thalweg::cli
