#pragma once
#include <string>
#include <vector>

#include <thalweg/base/ranks.hpp>

namespace thalweg::cli {

/// The whole command, from the words after its name to its exit status. Reports every error itself.
int run_program(const std::vector<std::string>& words, const Ranks& ranks = one_process);

}  // namespace thalweg::cli
