#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "command.hpp"

namespace thalweg::cli {

/// Completes commands, their options, and files where one is wanted. Throws an Error for an unknown shell.
std::string completion_script(const std::vector<Command>& commands, std::string_view shell);

}  // namespace thalweg::cli
