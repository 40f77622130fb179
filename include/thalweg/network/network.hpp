#pragma once
#include <cstddef>
#include <variant>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/network/layers.hpp>

namespace thalweg {

/// A row for each example, in either order. It is read in place.
using Inputs = std::variant<MatrixView<const double>, MatrixView<const float>>;

/// Maps each column to (value - centre) / spread. A spread of 0 marks a constant column, which maps to 0.
struct Scaling {
  static constexpr float linear_range = 10;

  Vector centres;
  Vector spreads;
  bool compresses = false;  ///< For inputs: beyond `linear_range`, only the logarithm of the excess is added.
};

/// A trained network, which takes and gives values in the user's units.
struct Network {
  Shape shape;
  std::vector<float> parameters;
  bool classifies = false;  ///< Then it has an output for each class, and they pass through a softmax.
  Scaling input_scaling;
  Scaling target_scaling;  ///< Empty for a classifier.

  /// Throws an Error unless the parts fit together and every number is finite.
  void validate() const;
};

/// Fills a row of `out` for each row of `inputs`: the targets, or the probability of each class.
void predict(const Network& network, const Inputs& inputs, MatrixView<double> out);

}  // namespace thalweg
