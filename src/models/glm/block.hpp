#pragma once
#include <cstddef>
#include <vector>

#include "models/glm/block_kernel.hpp"
#include "models/glm/standard_design.hpp"

namespace thalweg::glm {

/// The few rows that one thread has in hand.
class Block {
 public:
  static constexpr std::size_t most_rows = 256;

  Block(const StandardDesign& design, std::size_t outputs);

  /// So many rows stay in the cache between the two sweeps of a pass.
  static std::size_t best_height(const StandardDesign& design);

  /// At most `most_rows`. Rows that the kernels cannot read well in place are copied.
  void select(Range rows);

  const StandardDesign& design() const { return *design_; }
  Range rows() const { return rows_; }
  const DenseBlock& dense() const { return dense_; }
  std::size_t outputs() const { return outputs_; }
  /// From the values of one output to those of the next.
  std::size_t stride() const { return stride_; }

 private:
  template <class T>
  void select_dense(MatrixView<const T> x);

  const StandardDesign* design_;
  std::size_t outputs_;
  std::size_t stride_;
  Range rows_;
  DenseBlock dense_;
  Vector copy_;
};

/// One thread's products of blocks with one vector of coefficients, and its sum of weighted rows.
class Multiplier {
 public:
  /// Clears the sums. `precise` keeps them in extended precision, which is slow.
  void begin(const StandardDesign& design, ConstSpan theta, bool precise = false);

  /// scores[i] = θ₀ + zᵢ · θ, for each output.
  void scores(const Block& block, double* scores) const;
  /// sums += Σᵢ slopes[i] · (1, zᵢ), for each output.
  void add(const Block& block, const double* slopes);
  /// Both at once for a sparse linear model, with sums that are not precise. Returns the block's loss.
  double add_squared_misses(const Block& block, ConstSpan targets, ConstSpan weights);
  void write_sums(Span out) const;

 private:
  // A sparse design has each coefficient beside its sum, so that they share a line of the cache.
  std::size_t coefficient_at(std::size_t index) const { return design_->sparse() ? 2 * index : index; }
  std::size_t sum_at(std::size_t index) const { return design_->sparse() ? 2 * index + 1 : size_ + index; }

  const StandardDesign* design_ = nullptr;
  std::size_t size_ = 0;
  Vector store_;
  std::vector<long double> precise_sums_;
};

}  // namespace thalweg::glm
