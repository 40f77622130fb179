#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "formula/program.hpp"

namespace thalweg::formula {
namespace {

// A shorter program is done before sorting it would pay.
constexpr std::size_t fewest_to_sort = 400;
constexpr std::size_t shortest_vector_strip = 16;

constexpr std::uint32_t input_shape = 0;
constexpr std::uint32_t rare_constant_shape = 1;

// Nodes have one shape if they do the same to operands of the same shapes, as the terms of a long sum do. So
// none of them needs another, and the operands' shapes have lower numbers.
std::vector<std::uint32_t> shapes_of(const Graph& graph, std::span<const Id> nodes, std::size_t input_count) {
  std::vector<std::uint32_t> shapes(graph.size(), input_shape), uses(graph.size());
  for (const Id id : nodes) ++uses[graph[id].a], ++uses[graph[id].b];
  std::uint32_t count = rare_constant_shape + 1;
  for (Id id = 0; id < graph.size(); ++id) {
    if (graph[id].operation != Operation::constant) continue;
    shapes[id] = uses[id] > std::max(shortest_vector_strip, input_count / 4) ? count++ : rare_constant_shape;
  }
  std::unordered_map<std::uint64_t, std::uint32_t> known;
  for (const Id id : nodes) {
    const Node node = graph[id];
    const std::uint64_t key = std::uint64_t{shapes[node.a]} << 35 | std::uint64_t{shapes[node.b]} << 6 |
                              static_cast<std::uint64_t>(node.operation);
    const auto [entry, is_new] = known.try_emplace(key, count);
    shapes[id] = entry->second;
    count += is_new ? 1 : 0;
  }
  return shapes;
}

// How many of the first instructions are one operation on whole vectors or single numbers. Functions are left
// to libm, so that a value has the same bits in every program.
std::size_t vector_length(std::span<const Instruction> code) {
  const Instruction& first = code.front();
  if (code.size() < 2 || first.operation == Operation::power || first.operation >= Operation::exp) return 1;
  const std::uint32_t a_stride = code[1].a == first.a ? 0 : 1, b_stride = code[1].b == first.b ? 0 : 1;
  std::uint32_t k = 1;
  for (; k < code.size(); ++k) {
    const Instruction& step = code[k];
    const bool in_line =
        step.out == first.out + k && step.a == first.a + k * a_stride && step.b == first.b + k * b_stride;
    if (!in_line || step.operation != first.operation || std::max(step.a, step.b) >= first.out) break;
  }
  return k;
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

void run_one_by_one(std::span<const Instruction> code, double* slots) {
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

void run_as_vectors(std::span<const Instruction> code, double* slots) {
  const Instruction& first = code.front();
  const std::array columns{slots + first.a, slots + first.b, slots + first.out};
  const std::array scalars{slots[first.a], slots[first.b]};
  const Instruction step{first.operation, code[1].a != first.a, code[1].b != first.b, 2, 0, 1};
  run_block({&step, 1}, scalars.data(), columns.data(), code.size());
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
  code_.reserve(nodes.size());
  if (nodes.size() < fewest_to_sort) {
    emit(graph, nodes, slot);
  } else {
    emit_by_shape(graph, nodes, shapes_of(graph, nodes, inputs.size()), slot);
    cut_into_strips();
  }
  output_slots_.reserve(outputs.size());
  for (const Id output : outputs) output_slots_.push_back(slot[output]);
}

std::uint32_t ScalarProgram::new_slot(double value) {
  slots_.push_back(value);
  return static_cast<std::uint32_t>(slots_.size() - 1);
}

void ScalarProgram::emit(const Graph& graph, std::span<const Id> nodes, std::span<std::uint32_t> slot) {
  for (const Id id : nodes) {
    const Node node = graph[id];
    slot[id] = new_slot(0);
    code_.push_back({.operation = node.operation, .out = slot[id], .a = slot[node.a], .b = slot[node.b]});
  }
}

// Nodes of one shape go in the order of their operands, and get copies of their constants in that order.
void ScalarProgram::emit_by_shape(const Graph& graph, std::span<Id> nodes,
                                  std::span<const std::uint32_t> shapes, std::span<std::uint32_t> slot) {
  std::ranges::stable_sort(nodes, {}, [&](Id id) { return shapes[id]; });
  while (!nodes.empty()) {
    const auto end = std::ranges::find_if(nodes, [&](Id id) { return shapes[id] != shapes[nodes.front()]; });
    const std::span<Id> alike(nodes.begin(), end);
    const Node first = graph[alike.front()];
    const bool by_b = graph[first.a].operation == Operation::constant;
    std::ranges::sort(alike, {}, [&](Id id) { return slot[by_b ? graph[id].b : graph[id].a]; });
    emit(graph, alike, slot);
    if (alike.size() >= shortest_vector_strip && shapes[by_b ? first.a : first.b] == rare_constant_shape) {
      for (Instruction& step : std::span(code_).last(alike.size())) {
        std::uint32_t& constant = by_b ? step.a : step.b;
        // The copy takes the place of the result, as operands come first.
        slots_[step.out] = slots_[constant];
        constant = std::exchange(step.out, new_slot(0));
      }
      for (const Id id : alike) slot[id] += static_cast<std::uint32_t>(alike.size());
    }
    nodes = nodes.subspan(alike.size());
  }
}

void ScalarProgram::cut_into_strips() {
  for (std::size_t first = 0; first < code_.size();) {
    const std::size_t length = vector_length(std::span(code_).subspan(first));
    const bool as_vectors = length >= shortest_vector_strip;
    const bool goes_on = !as_vectors && first > 0 && !strips_.back().as_vectors &&
                         code_[first - 1].operation == code_[first].operation;
    if (!goes_on) strips_.push_back({first, 0, as_vectors});
    strips_.back().size += as_vectors ? length : 1;
    first = strips_.back().first + strips_.back().size;
  }
}

void ScalarProgram::run(ConstSpan first, ConstSpan second) {
  double* const slots = slots_.data();
  std::ranges::copy(second, std::ranges::copy(first, slots).out);
  if (strips_.empty()) return run_mixed(code_, slots);
  for (const Strip& strip : strips_) {
    const auto code = std::span(code_).subspan(strip.first, strip.size);
    strip.as_vectors ? run_as_vectors(code, slots) : run_one_by_one(code, slots);
  }
}

}  // namespace thalweg::formula
