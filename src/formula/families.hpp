#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <thalweg/base/vector.hpp>

#include "formula/graph.hpp"

namespace thalweg::formula {

/// Terms of one long sum that differ only in their variables and their numbers, as `3*(x1 - 2)^2` and
/// `(x7 + 1)^2` do. They share one small graph, so their derivatives are found once.
struct Family {
  struct Variable {
    Id input = 0;
    std::vector<std::uint32_t> places;  ///< In the point, for each term.
  };
  struct Number {
    Id input = 0;
    Vector values;  ///< For each term.
  };

  std::size_t terms = 0;
  Graph graph;
  Id root = 0;
  std::vector<Variable> variables;
  std::vector<Number> numbers;  ///< Those that are not the same in all terms.
};

/// A formula as a function of the totals of its families, and of the variables that it has outside them.
struct Split {
  std::vector<Family> families;
  Graph graph;
  Id root = 0;
  std::vector<Id> inputs;             ///< The totals, then those variables.
  std::vector<std::uint32_t> places;  ///< Of those variables, in the point.
};

/// Nothing unless families make up most of the formula.
std::optional<Split> split_into_families(const Graph& graph, Id root, std::span<const Id> point);

}  // namespace thalweg::formula
