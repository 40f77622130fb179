#include "formula/workspace.hpp"

#include <fmt/core.h>

#include <set>
#include <string_view>
#include <utility>

#include <thalweg/base/wording.hpp>

#include "formula/parsed.hpp"

namespace thalweg::formula {

Workspace::Workspace(const Formula& formula, std::span<const std::string> names)
    : graph(Parsed::of(formula).graph), root(Parsed::root_of(formula)) {
  const Parsed& parsed = Parsed::of(formula);
  std::vector<char> named(graph.size());
  std::set<std::string_view> others;
  for (const std::string& name : names) {
    const Id input = parsed.input_of(name);
    const bool repeated =
        input == Graph::zero ? !others.insert(name).second : std::exchange(named[input], 1) != 0;
    if (repeated) throw Error(fmt::format("The name '{}' is given twice.", name));
    inputs.push_back(input == Graph::zero ? graph.input() : input);
  }
  if (names.size() - others.size() == parsed.variables.size()) return;
  for (const std::string& variable : formula.variables()) {
    if (named[parsed.input_of(variable)]) continue;
    throw Error(fmt::format("Unknown name '{}'.{}", variable, suggestion(variable, names)),
                formula.place_of(variable));
  }
}

}  // namespace thalweg::formula
