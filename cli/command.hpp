#pragma once
#include <string>
#include <vector>

#include "arguments.hpp"

namespace thalweg::cli {

struct Option {
  /// An output may not be the same file as an input or as another output.
  enum class Kind { single, repeated, input_file, output_file };

  std::string name;   ///< With its dashes. A positional argument has a name in capitals.
  std::string value;  ///< What the help calls the value; empty for a flag.
  std::string help;
  Kind kind = Kind::single;
  bool required = false;
  std::string replaced_by;  ///< The one output that may name this input.
};

/// Options that the help lists under one heading.
struct OptionGroup {
  std::string heading;
  std::vector<Option> options;
};

/// A subcommand. Each also takes `--json` and `--help`.
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> positionals;
  std::vector<OptionGroup> groups;
  int (*run)(const Arguments&) = nullptr;  ///< Returns the exit status, or throws an Error.
};

}  // namespace thalweg::cli
