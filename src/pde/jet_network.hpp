#pragma once
#include <vector>

#include <thalweg/network/layers.hpp>

#include "pde/jets.hpp"

namespace thalweg::pde {

/// Carries exact derivatives by the coordinates forward through the layers, a block of points at a time.
/// Hidden units are tanh, but for every second one of the first layer, which is a sine: fronts need the
/// one kind and waves the other.
class JetNetwork {
 public:
  /// Borrows the basis.
  JetNetwork(Shape shape, const JetBasis& basis);

  /// `inputs` has a row for each input, and then one whose value is 1. The result has a row for each output.
  const Jets& forward(ConstSpan weights, const Jets& inputs);

  /// To be filled before `backward`, with the slope of a quantity by each channel of each output.
  Jets& output_slopes() { return sum_slopes_.back(); }
  /// Fills a row of `jacobian` for each weight, with that quantity's derivative at each point of the last
  /// `forward`.
  void backward(ConstSpan weights, const Jets& inputs, MatrixView<double> jacobian);

 private:
  void apply_tanh(std::size_t layer, std::size_t first, std::size_t count);
  void apply_sine(std::size_t layer, std::size_t unit);

  Shape shape_;
  const JetBasis* basis_;
  // For each layer:
  std::vector<Jets> sums_;
  std::vector<Jets> values_;  ///< Of the activation, and then a row whose value is 1.
  std::vector<Jets> slopes_;  ///< Of the activation's derivative.
  std::vector<Jets> value_slopes_;
  std::vector<Jets> sum_slopes_;
};

}  // namespace thalweg::pde
