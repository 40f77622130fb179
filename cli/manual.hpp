#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "command.hpp"

namespace thalweg::cli {

inline constexpr std::string_view tagline =
    "gradient descent that needs no tuning and never claims false success";

/// The options that stand in place of a command.
std::vector<Option> program_options();

/// The command's own groups, and then the options that every command takes.
std::vector<OptionGroup> groups_of(const Command& command);

/// The page thalweg(1), in the language of groff_man(7).
std::string manual_page(const std::vector<Command>& commands, std::string_view version);

}  // namespace thalweg::cli
