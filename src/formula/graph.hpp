#pragma once
#include <array>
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

  void reserve(std::size_t nodes);

  Id constant(double value);
  /// A new variable, different from all others.
  Id input();
  std::vector<Id> inputs(std::size_t count);
  /// These fold constants and drop what has no effect, but never regroup, which would change the rounding.
  Id apply(Operation operation, Id a, Id b);
  Id apply(Operation operation, Id a) { return apply(operation, a, a); }

  /// Makes a node an input, so that a program is given its value. No node may be added after that.
  void cut_off(Id id) { nodes_[id] = {Operation::input, id, id}; }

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
  Id find_or_add_by_hash(const Node& node);
  Id& bucket_of(const Node& node);
  Id append(const Node& node);

  static constexpr Id vacant = UINT32_MAX;

  std::vector<Node> nodes_;
  // A node is looked for among the first users of its newer operand, which is likely to be in the cache.
  std::vector<std::array<Id, 2>> first_users_;
  std::vector<Id> buckets_;  ///< A hash set of the later users and the constants, with linear probing.
  std::size_t hashed_ = 0;
};

}  // namespace thalweg::formula
