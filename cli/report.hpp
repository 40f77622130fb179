#pragma once
#include <string>
#include <vector>

#include <thalweg/base/error.hpp>
#include <thalweg/descent/run.hpp>
#include <thalweg/diagnosis/analysis.hpp>

#include "arguments.hpp"
#include "json.hpp"

// What every command's report shares, for programs and for people.
namespace thalweg::cli {

/// The keys of every run. A run that did not converge gets its `diagnosis` from the caller.
Json json_of(const Run& run);
Json json_of(const Analysis& analysis, const std::vector<std::string>& names);

/// The verdict, and a line with the loss, the method and the cost.
std::string summary_of(const Run& run);

void print_json(const Json& report);
/// Prints for people: on standard output, or on standard error where `--path -` or `--out -` has taken that.
void print_text(const Arguments& arguments, const std::string& text);

int exit_status(const Run& run);
/// Returns the exit status.
int report_error(const Error& error, bool as_json);

}  // namespace thalweg::cli
