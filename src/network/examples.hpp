#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <thalweg/network/train.hpp>

#include "descent/batches.hpp"

namespace thalweg {

std::size_t rows_of(const Inputs& inputs);
std::size_t columns_of(const Inputs& inputs);

/// The weighted mean and standard deviation of each column over `rows`. A `robust` scaling, for inputs, also
/// discounts wild outliers, and divides the variance of a column by the share of its rows that are above its
/// least value: otherwise the ones of a rare level would swamp all else.
Scaling standard_scaling(const Inputs& values, ConstSpan weights, RowList rows, bool robust);

/// Writes the scaled `rows` one after the other, each followed by a 1. Throws an Error that names the place
/// of a value that is not finite.
void scale_inputs(float* out, const Inputs& inputs, const Scaling& scaling, RowList rows);

/// Rows as a network takes them: scaled, in single precision, and each in one piece.
struct Examples {
  Examples() = default;
  /// Takes the scaling from `network`.
  Examples(const NetworkData& data, RowList rows, const Network& network);

  std::size_t size() const { return weights.size(); }
  /// As `Layers::forward` takes them.
  MatrixView<const float> inputs_of(std::size_t first, std::size_t count) const {
    return {inputs.get() + first * width, width, count, 1, width};
  }

  std::size_t width = 0;  ///< With the closing 1.
  std::unique_ptr<float[]> inputs;
  std::vector<float> targets;
  std::vector<float> weights;  ///< Their mean is 1.
};

}  // namespace thalweg
