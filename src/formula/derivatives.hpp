#pragma once
#include <span>
#include <vector>

#include "formula/graph.hpp"

// Automatic differentiation that adds the derivatives to the graph, where they share its subexpressions and
// can be differentiated again. Each call adds a few nodes for each that it passes through.
namespace thalweg::formula {

/// Reverse mode: the derivative of `root` by each input.
std::vector<Id> gradient_of(Graph& graph, Id root, std::span<const Id> inputs);

/// Forward mode: how fast each root changes when input k moves at the rate `direction[k]`.
std::vector<Id> rates_of(Graph& graph, std::span<const Id> roots, std::span<const Id> inputs,
                         std::span<const Id> direction);

}  // namespace thalweg::formula
