#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formula/operation.hpp"

namespace thalweg::formula {

using Id = std::uint32_t;

/// With one operand, `b` repeats `a`.
struct Node {
  Operation operation = Operation::constant;
  Id a = 0;
  Id b = 0;
  double value = 0;  ///< Of a constant.
};

/// Expressions that share their equal parts. A node comes after its operands, so every pass over the graph
/// is a loop, and no length of formula can overflow the stack.
class Graph {
 public:
  static constexpr Id zero = 0;
  static constexpr Id one = 1;

  Graph();

  Id size() const { return static_cast<Id>(nodes_.size()); }
  Node operator[](Id id) const { return nodes_[id]; }

  Id constant(double value);
  /// A new variable, different from all others.
  Id input();
  /// These fold constants and drop what has no effect, but never regroup, which would change the rounding.
  Id apply(Operation operation, Id a, Id b);
  Id apply(Operation operation, Id a) { return apply(operation, a, a); }

  /// For each node, whether a root needs it.
  std::vector<char> needed_by(std::span<const Id> roots) const;
  /// For each node, whether it depends on one of the inputs.
  std::vector<char> depending_on(std::span<const Id> inputs) const;

 private:
  bool is_constant(Id id) const { return nodes_[id].operation == Operation::constant; }
  std::optional<Id> simpler_form(Operation operation, Id a, Id b);
  std::optional<Id> simpler_product(Operation operation, Id a, Id b);
  std::optional<Id> simpler_power(Id base, double exponent);
  Id find_or_add(const Node& node);
  Id& bucket_of(const Node& node);

  std::vector<Node> nodes_;
  std::vector<Id> buckets_;  ///< A hash set of the nodes, with linear probing.
};

}  // namespace thalweg::formula
