#include "formula/program.hpp"

#include <algorithm>
#include <utility>

#include "kernels/cache_line.hpp"

namespace thalweg::formula {
namespace {

// Scratch columns aim to fit in the first-level cache, but stay long enough to pay for a dispatch.
constexpr std::size_t scratch_doubles = 2048;
constexpr std::size_t shortest_block = 64;
constexpr std::size_t longest_block = 256;

}  // namespace

/// The code for the nodes that vary by row, which reuses a scratch column once its last reader has run.
struct BatchProgram::Plan {
  Plan(const Graph& graph, std::span<const Id> columns, std::span<const Id> outputs)
      : input_count(columns.size()),
        borrowed_count(columns.size() + outputs.size()),
        column_count(borrowed_count),
        varies(graph.depending_on(columns)),
        home(graph.size(), nowhere) {
    for (std::uint32_t k = 0; k < columns.size(); ++k) home[columns[k]] = k;
    for (std::uint32_t k = 0; k < outputs.size(); ++k) {
      if (varies[outputs[k]] && home[outputs[k]] == nowhere) home[outputs[k]] = input_count + k;
    }
    emit_nodes(graph, graph.needed_by(outputs));
    for (std::uint32_t k = 0; k < outputs.size(); ++k) {
      const bool in_place = varies[outputs[k]] && home[outputs[k]] == input_count + k;
      if (!in_place) emit({Operation::copy, outputs[k], outputs[k]}, input_count + k);
    }
  }

  void emit_nodes(const Graph& graph, const std::vector<char>& needed) {
    std::vector<Id> order;
    std::vector<Id> last_reader(graph.size());
    for (Id id = 0; id < graph.size(); ++id) {
      if (!needed[id] || !varies[id] || operand_count(graph[id].operation) == 0) continue;
      order.push_back(id);
      last_reader[graph[id].a] = last_reader[graph[id].b] = id;
    }
    for (const Id id : order) {
      const Node node = graph[id];
      if (home[id] == nowhere) home[id] = take_column();
      emit(node, home[id]);
      if (last_reader[node.a] == id) release(node.a);
      if (last_reader[node.b] == id && node.b != node.a) release(node.b);
    }
  }

  void emit(const Node& node, std::uint32_t out) {
    code.push_back(
        {node.operation, varies[node.a] != 0, varies[node.b] != 0, out, operand(node.a), operand(node.b)});
  }

  std::uint32_t operand(Id id) {
    if (home[id] == nowhere) {
      home[id] = static_cast<std::uint32_t>(uniform.size());
      uniform.push_back(id);
    }
    return home[id];
  }

  std::uint32_t take_column() {
    if (spare.empty()) return column_count++;
    const std::uint32_t column = spare.back();
    spare.pop_back();
    return column;
  }

  void release(Id id) {
    if (varies[id] && home[id] >= borrowed_count) spare.push_back(home[id]);
  }

  std::uint32_t input_count;
  std::uint32_t borrowed_count;
  std::uint32_t column_count;
  std::vector<char> varies;
  std::vector<std::uint32_t> home;  ///< The column of a node that varies, or the slot of one that does not.
  std::vector<std::uint32_t> spare;
  std::vector<Id> uniform;
  std::vector<Instruction> code;
};

BatchProgram::BatchProgram(const Graph& graph, std::span<const Id> scalars, std::span<const Id> columns,
                           std::span<const Id> outputs)
    : BatchProgram(graph, scalars, Plan(graph, columns, outputs)) {}

BatchProgram::BatchProgram(const Graph& graph, std::span<const Id> scalars, Plan plan)
    : uniform_part_(graph, scalars, plan.uniform),
      uniform_(plan.uniform.size()),
      code_(std::move(plan.code)),
      input_count_(plan.input_count),
      borrowed_count_(plan.borrowed_count),
      columns_(plan.column_count) {
  const std::size_t scratch_columns = columns_.size() - borrowed_count_;
  const std::size_t fitting = scratch_doubles / (scratch_columns + 1) / shortest_block * shortest_block;
  block_rows_ = std::clamp(fitting, shortest_block, longest_block);
  scratch_.resize(scratch_columns * block_rows_ + line_doubles);
}

void BatchProgram::set_scalars(ConstSpan first, ConstSpan second) {
  uniform_part_.run(first, second);
  for (std::size_t k = 0; k < uniform_.size(); ++k) uniform_[k] = uniform_part_.output(k);
}

void BatchProgram::run(std::size_t rows) {
  double* const aligned = line_aligned(scratch_);
  for (std::size_t k = borrowed_count_; k < columns_.size(); ++k) {
    columns_[k] = aligned + (k - borrowed_count_) * block_rows_;
  }
  for (; rows > block_rows_; rows -= block_rows_) {
    run_block(code_, uniform_.data(), columns_.data(), block_rows_);
    for (std::size_t k = 0; k < borrowed_count_; ++k) columns_[k] += block_rows_;
  }
  run_block(code_, uniform_.data(), columns_.data(), rows);
}

}  // namespace thalweg::formula
