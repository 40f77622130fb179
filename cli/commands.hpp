#pragma once
#include <vector>

#include "command.hpp"

namespace thalweg::cli {

Command minimize_command();

Command analyze_command();

Command explore_command();

Command fit_command();

Command predict_command();

Command solve_command();

Command cancel_echo_command();

Command pde_command();

inline std::vector<Command> all_commands() {
  return {
      minimize_command(), analyze_command(),     fit_command(), predict_command(),
      solve_command(),    cancel_echo_command(), pde_command(), explore_command(),
  };
}

}  // namespace thalweg::cli
