#pragma once
#include <string>
#include <string_view>

#include "command.hpp"

// `fit` hands its arguments to one of these by the kind of model. Each refuses the options that it cannot
// honour.
namespace thalweg::cli {

int fit_linear(const Arguments& arguments);

OptionGroup curve_options();
int fit_formula(const Arguments& arguments);

OptionGroup network_options();
int fit_network(const Arguments& arguments);

/// The command as it was given, without one option, quoted for a shell.
std::string fit_command_line(const Arguments& arguments, std::string_view without);

}  // namespace thalweg::cli
