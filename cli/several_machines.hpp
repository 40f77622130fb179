#pragma once
#include <string>
#include <vector>

#include "command.hpp"

// What `--mpi` means to the command line. Every rank runs the whole command, and only rank 0 is heard.
namespace thalweg::cli {

Option mpi_option();

/// Replaces this process by `thalweg-mpi` from the same folder, or throws an Error.
[[noreturn]] void restart_with_mpi(std::vector<std::string> words);

/// Gives the arguments their ranks, checks that all see the same input files, and makes all but rank 0 write
/// their output files to nowhere.
void share_among(const Ranks& ranks, const std::vector<Option>& files, Arguments& arguments);

}  // namespace thalweg::cli
