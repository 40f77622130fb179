#pragma once
#include <span>
#include <string>
#include <vector>

#include <thalweg/formula/formula.hpp>

#include "formula/graph.hpp"

namespace thalweg::formula {

/// A copy of a formula's graph, to which derivatives can be added.
struct Workspace {
  /// Throws an Error for a variable of the formula that is not among `names`.
  Workspace(const Formula& formula, std::span<const std::string> names);

  Graph graph;
  Id root;
  std::vector<Id> inputs;  ///< Of each name; a new one where the formula has none.
};

inline std::vector<Id> joined(std::vector<Id> first, std::span<const Id> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace thalweg::formula
