#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <thalweg/base/vector.hpp>

#include "formula/graph.hpp"

namespace thalweg::formula {

/// Of a node that has no slot or column yet.
inline constexpr std::uint32_t nowhere = UINT32_MAX;

/// An operand is a scalar slot, or a column where it varies from row to row.
struct Instruction {
  Operation operation = Operation::copy;
  bool a_varies = false;
  bool b_varies = false;
  std::uint32_t out = 0;
  std::uint32_t a = 0;
  std::uint32_t b = 0;
};

/// Straight-line code for the outputs of a graph at one point, with its own scratch space. Long code is
/// sorted into strips of one operation, which run without a branch for each step.
class ScalarProgram {
 public:
  ScalarProgram(const Graph& graph, std::span<const Id> inputs, std::span<const Id> outputs);

  /// The inputs are those of `first` and then those of `second`.
  void run(ConstSpan first, ConstSpan second = {});
  double output(std::size_t index) const { return slots_[output_slots_[index]]; }

 private:
  std::uint32_t new_slot(double value);

  std::vector<Instruction> code_;
  std::vector<std::uint32_t> strips_;  ///< Their lengths; none if the code is short.
  Vector slots_;                       ///< The inputs, then constants and results as they come.
  std::vector<std::uint32_t> output_slots_;
};

/// Straight-line code for the outputs of a graph over rows. What is the same in every row is worked out once.
/// The rest runs an instruction at a time over a block of rows that stays in the cache.
class BatchProgram {
 public:
  BatchProgram(const Graph& graph, std::span<const Id> scalars, std::span<const Id> columns,
               std::span<const Id> outputs);

  /// The scalars are those of `first` and then those of `second`.
  void set_scalars(ConstSpan first, ConstSpan second = {});
  /// Says where the first row of an input or an output is, for the next run only.
  void set_column(std::size_t index, const double* rows) { columns_[index] = const_cast<double*>(rows); }
  void set_output(std::size_t index, double* rows) { columns_[input_count_ + index] = rows; }
  void run(std::size_t rows);

 private:
  struct Plan;
  BatchProgram(const Graph& graph, std::span<const Id> scalars, Plan plan);

  ScalarProgram uniform_part_;
  Vector uniform_;  ///< Its outputs, which are the scalar slots of `code_`.
  std::vector<Instruction> code_;
  std::size_t input_count_;
  std::size_t borrowed_count_;    ///< Inputs and outputs.
  std::vector<double*> columns_;  ///< The inputs, which are never written; the outputs; scratch columns.
  std::size_t block_rows_;
  Vector scratch_;
};

/// Runs code over the first `rows` entries of the columns, on vector instructions.
void run_block(std::span<const Instruction> code, const double* scalars, double* const* columns,
               std::size_t rows);

}  // namespace thalweg::formula
