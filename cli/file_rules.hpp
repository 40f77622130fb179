#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "command.hpp"

// Which files may be named together.
namespace thalweg::cli {

/// The options that name a file, of those that were given.
std::vector<Option> files_given(const Command& command, const Arguments& arguments);

/// Spells every output that leads to standard output as `-`. Then throws an Error if an output is also an
/// input, another output or a closed descriptor, or if two files need the same standard stream.
void settle_files(const std::vector<Option>& files, Arguments& arguments);

/// For an input that the command line does not show: throws an Error if it is one of the outputs.
void protect_input(const std::vector<Option>& files, const Arguments& arguments, const std::string& path,
                   std::string_view description);

}  // namespace thalweg::cli
