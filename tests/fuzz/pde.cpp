// The input is a problem. After `@@` may come its table of measurements.
#include "fuzz.hpp"
#include "pde/system.hpp"

namespace thalweg::fuzz {

void try_input(std::string_view input) {
  const auto [text, measurements] = split(input);
  // The only file that a problem may name is the one made here.
  if (text.find("data") != std::string_view::npos) return;
  const MemoryFile table(measurements);
  const std::string data = measurements.empty() ? "" : "data = '" + table.path() + "'\n";
  const MemoryFile file(data + std::string(text));
  try {
    const pde::Problem problem = pde::read_problem(file.path());
    const auto system = unless_refused([&] { return pde::System(problem); });
    require(system.has_value(), "a problem that was read can be set up");
    require(system->constraints.size() + system->faces.size() >=
                problem.equations.size() + problem.conditions.size(),
            "no equation or condition is lost");
    pde::Form form(problem, system->faces, system->constraints.front().basis);
    pde::Block block{.count = 1};
    form.prepare(block);
  } catch (const Error& error) {
    require(!error.place().file.empty(), "a refusal names the file");
  }
}

}  // namespace thalweg::fuzz
