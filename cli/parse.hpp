#pragma once
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"

namespace thalweg::cli {

struct Invocation {
  const Command* command;
  Arguments arguments;
};

/// Reads the words after the program's name. Returns nothing once it has printed what one of the
/// `program_options`, or a command's `--help`, asks for. Throws an Error for bad usage.
std::optional<Invocation> parse(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace thalweg::cli
