#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <thalweg/formula/formula.hpp>

#include "formula/graph.hpp"

namespace thalweg::formula {

/// A copy of a formula's graph, to which derivatives can be added.
class Workspace {
 public:
  /// Throws an Error for a variable of the formula that is not among `names`.
  Workspace(const Formula& formula, std::span<const std::string> names);

  /// The input of each name; a new one where the formula has none.
  std::vector<Id> inputs(std::span<const std::string> names);
  std::vector<Id> new_inputs(std::size_t count);

  Graph graph;
  Id root;

 private:
  Formula formula_;
};

inline std::vector<Id> joined(std::vector<Id> first, std::span<const Id> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace thalweg::formula
