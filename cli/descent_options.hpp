#pragma once
#include <string>
#include <vector>

#include <thalweg/descent/options.hpp>

#include "command.hpp"

// The options that all the commands that descend share.
namespace thalweg::cli {

/// `--method` with the given help, `--rate`, `--momentum`, `--schedule`, `--weight-decay`, `--threads`,
/// `--seed`.
OptionGroup method_options(std::string methods_help);
/// `--steps`, `--gradient-tolerance`, `--loss-tolerance`, `--time`.
OptionGroup stopping_options();
/// `--path`, `--plot`; see `RunFiles`.
OptionGroup run_file_options();
Option start_option(bool required = false);
Option bound_option();

/// Whichever of the method and stopping options were given, and `record_path` for `--path` or `--plot`.
Options options_from(const Arguments& arguments);

struct Start {
  std::vector<std::string> names;
  Vector values;
};

/// `--start x=-2,y=3`
Start start_from(const Arguments& arguments);
/// Each `--bound x=0:5`, for parameters of these names. Either end may be left out.
Bounds bounds_from(const Arguments& arguments, const std::vector<std::string>& names);

}  // namespace thalweg::cli
