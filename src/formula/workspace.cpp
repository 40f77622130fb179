#include "formula/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include <thalweg/base/wording.hpp>

#include "formula/parsed.hpp"

namespace thalweg::formula {

Workspace::Workspace(const Formula& formula, std::span<const std::string> names)
    : graph(Parsed::of(formula).graph), root(Parsed::root_of(formula)), formula_(formula) {
  std::vector<std::string_view> sorted(names.begin(), names.end());
  std::ranges::sort(sorted);
  if (const auto repeat = std::ranges::adjacent_find(sorted); repeat != sorted.end()) {
    throw Error(fmt::format("The name '{}' is given twice.", *repeat));
  }
  for (const std::string& variable : formula.variables()) {
    if (std::ranges::binary_search(sorted, std::string_view(variable))) continue;
    throw Error(fmt::format("Unknown name '{}'.{}", variable, suggestion(variable, names)),
                formula.place_of(variable));
  }
}

std::vector<Id> Workspace::inputs(std::span<const std::string> names) {
  const auto& variables = Parsed::of(formula_).variables;
  std::vector<Id> inputs;
  for (const std::string& name : names) {
    const auto found = variables.find(name);
    inputs.push_back(found == variables.end() ? graph.input() : found->second.input);
  }
  return inputs;
}

std::vector<Id> Workspace::new_inputs(std::size_t count) {
  std::vector<Id> inputs(count);
  for (Id& input : inputs) input = graph.input();
  return inputs;
}

}  // namespace thalweg::formula
