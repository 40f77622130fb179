#include <algorithm>
#include <numeric>

#include "formula/program.hpp"

namespace thalweg::formula {
namespace {

// The processor learns the branches of a shorter program by heart.
constexpr std::size_t fewest_to_sort = 400;

// A stable counting sort, for keys below `count`.
template <class Key>
std::vector<Id> sorted_by(std::span<const Id> nodes, std::size_t count, const Key& key) {
  std::vector<std::uint32_t> starts(count + 1);
  for (const Id id : nodes) ++starts[key(id) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Id> sorted(nodes.size());
  for (const Id id : nodes) sorted[starts[key(id)]++] = id;
  return sorted;
}

// Nodes that are equally far from the inputs do not need each other, so those of one operation can go
// together.
std::vector<Id> in_strips(const Graph& graph, std::span<const Id> nodes) {
  std::vector<std::uint32_t> depth(graph.size());
  for (const Id id : nodes) depth[id] = 1 + std::max(depth[graph[id].a], depth[graph[id].b]);
  const auto operation = [&](Id id) { return static_cast<std::size_t>(graph[id].operation); };
  return sorted_by(sorted_by(nodes, UINT8_MAX, operation), nodes.size() + 1,
                   [&](Id id) { return depth[id]; });
}

void run_mixed(std::span<const Instruction> code, double* slots) {
  for (const Instruction& step : code)
    slots[step.out] = compute(step.operation, slots[step.a], slots[step.b]);
}

template <Operation Kind>
void run_alike(std::span<const Instruction> code, double* slots) {
  for (const Instruction& step : code) slots[step.out] = compute(Kind, slots[step.a], slots[step.b]);
}

// A running sum stays in a register.
void run_sums(std::span<const Instruction> code, double* slots) {
  for (std::size_t k = 0; k < code.size();) {
    double sum = slots[code[k].a];
    do {
      slots[code[k].out] = sum += slots[code[k].b];
    } while (++k < code.size() && code[k].a == code[k - 1].out);
  }
}

void run_strip(std::span<const Instruction> code, double* slots) {
  using enum Operation;
  // clang-format off
  switch (code.front().operation) {
    case add:      return run_sums(code, slots);
    case subtract: return run_alike<subtract>(code, slots);
    case multiply: return run_alike<multiply>(code, slots);
    case chain:    return run_alike<chain>(code, slots);
    case divide:   return run_alike<divide>(code, slots);
    case negate:   return run_alike<negate>(code, slots);
    default:       return run_mixed(code, slots);
  }
  // clang-format on
}

}  // namespace

ScalarProgram::ScalarProgram(const Graph& graph, std::span<const Id> inputs, std::span<const Id> outputs) {
  std::vector<std::uint32_t> slot(graph.size(), nowhere);
  for (const Id input : inputs) slot[input] = new_slot(0);
  const std::vector<char> needed = graph.needed_by(outputs);
  std::vector<Id> nodes;
  for (Id id = 0; id < graph.size(); ++id) {
    if (!needed[id] || slot[id] != nowhere) continue;
    if (operand_count(graph[id].operation) > 0) {
      nodes.push_back(id);
    } else {
      slot[id] = new_slot(graph[id].value);
    }
  }
  const bool sorted = nodes.size() >= fewest_to_sort;
  if (sorted) nodes = in_strips(graph, nodes);
  code_.reserve(nodes.size());
  for (const Id id : nodes) {
    const Node node = graph[id];
    if (sorted && (code_.empty() || code_.back().operation != node.operation)) strips_.push_back(0);
    if (sorted) ++strips_.back();
    slot[id] = new_slot(0);
    code_.push_back({.operation = node.operation, .out = slot[id], .a = slot[node.a], .b = slot[node.b]});
  }
  output_slots_.reserve(outputs.size());
  for (const Id output : outputs) output_slots_.push_back(slot[output]);
}

std::uint32_t ScalarProgram::new_slot(double value) {
  slots_.push_back(value);
  return static_cast<std::uint32_t>(slots_.size() - 1);
}

void ScalarProgram::run(ConstSpan first, ConstSpan second) {
  double* const slots = slots_.data();
  std::ranges::copy(second, std::ranges::copy(first, slots).out);
  std::span<const Instruction> rest = code_;
  for (const std::uint32_t length : strips_) {
    run_strip(rest.first(length), slots);
    rest = rest.subspan(length);
  }
  run_mixed(rest, slots);
}

}  // namespace thalweg::formula
