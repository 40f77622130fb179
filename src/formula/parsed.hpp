#pragma once
#include <cstddef>
#include <functional>

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <thalweg/formula/formula.hpp>

#include "formula/graph.hpp"

namespace thalweg::formula {

/// Bytes of the text.
struct Extent {
  std::size_t begin = 0;
  std::size_t size = 0;
};

/// A text and its graph, which the formulas made from that text share.
struct Parsed {
  struct Variable {
    Id input = 0;
    Extent first_use;
    std::size_t last_side = 0;  ///< That has used it, counted from 1.
  };
  struct HashOfName : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  std::string text;
  Graph graph;
  std::unordered_map<std::string, Variable, HashOfName, std::equal_to<>> variables;

  /// `Graph::zero` if the text has no such variable.
  Id input_of(std::string_view name) const {
    const auto found = variables.find(name);
    return found == variables.end() ? Graph::zero : found->second.input;
  }

  Place place(Extent extent) const;

  static const Parsed& of(const Formula& formula) { return *formula.parsed_; }
  static Id root_of(const Formula& formula) { return formula.root_; }
  static Formula formula(std::shared_ptr<const Parsed> parsed, Id root, std::vector<std::string> variables) {
    return {std::move(parsed), root, std::move(variables)};
  }
};

/// A formula, or one side of an equation.
struct Side {
  Id root = 0;
  Extent extent;
  std::vector<std::string> variables;  ///< In order of first appearance.
};

/// Reads `parsed.text`, which must have `side_count` sides, into its graph and variables.
std::vector<Side> parse(Parsed& parsed, std::size_t side_count);

}  // namespace thalweg::formula
