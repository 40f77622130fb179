#pragma once
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/base/random.hpp>

// Fully connected layers over one flat vector of parameters. T is float or double.
namespace thalweg {

/// `gelu` is the tanh form (Hendrycks and Gimpel, 2016).
enum class Activation { relu, tanh, gelu, logistic, identity };

std::string_view name_of(Activation activation);
/// Throws an Error that lists the names, if this is none of them.
Activation activation_named(std::string_view name);

/// The form of a multilayer network. Every layer but the last is followed by the activation.
struct Shape {
  static constexpr std::size_t most_parameters = 50'000'000;
  static constexpr std::size_t most_layers = 1'000;
  static constexpr std::size_t most_units = 100'000;  ///< Hidden and output.

  std::vector<std::size_t> widths;  ///< The inputs, each hidden layer, and the outputs.
  Activation activation = Activation::relu;

  std::size_t layers() const { return widths.size() - 1; }
  std::size_t inputs() const { return widths.front(); }
  std::size_t outputs() const { return widths.back(); }
  std::size_t units() const;
  /// The parameters that come before those of a layer.
  std::size_t offset(std::size_t layer) const;
  std::size_t parameter_count() const { return offset(layers()); }

  /// A layer's part of the parameters, or of a gradient: a column for each of its units, a row of weights
  /// for each of its inputs, and then a row of biases.
  template <class T>
  MatrixView<T> layer(std::span<T> parameters, std::size_t index) const {
    return {parameters.data() + offset(index), widths[index] + 1, widths[index + 1]};
  }

  /// Throws an Error for an empty layer, or a network past the limits.
  void validate() const;
};

/// Random weights that keep the spread of a signal from layer to layer, and zero biases.
template <class T>
std::vector<T> initial_parameters(const Shape& shape, Random& random);

/// Passes over a batch, with their scratch space. Matrices have a column for each example, so vector
/// instructions run along the batch whatever the widths. Nothing is allocated unless the batch is the
/// largest so far.
template <class T>
class Layers {
 public:
  explicit Layers(Shape shape);
  Layers(Layers&&) = default;

  /// Returns the outputs, which are contiguous and may be overwritten. `inputs` has a row for each input
  /// and then a row of ones, which brings the biases into the same product as the weights. The other
  /// passes read the parameters and the inputs again.
  MatrixView<T> forward(std::span<const T> parameters, MatrixView<const T> inputs);

  /// Overwrites `gradient`, given the derivatives of a loss by the outputs of the last `forward`.
  void backward(MatrixView<const T> output_slopes, std::span<T> gradient);

  /// How fast the outputs of the last `forward` change as the parameters move along `direction`.
  MatrixView<T> tangent(std::span<const T> direction);

  /// For a caller who works out the first layer's products itself. Fill in `first_sums` and call
  /// `forward_above`. Then `backward_above` overwrites the gradient of the other layers, and returns the
  /// derivatives by the sums.
  MatrixView<T> first_sums(std::size_t batch);
  MatrixView<T> forward_above(std::span<const T> parameters);
  MatrixView<const T> backward_above(MatrixView<const T> output_slopes, std::span<T> gradient);

  /// The activation's derivative at each unit of a hidden layer, in the last `forward`.
  MatrixView<const T> slopes(std::size_t layer) const { return {slopes_[layer], width(layer), batch()}; }

 private:
  std::size_t batch() const { return inputs_.columns; }
  std::size_t width(std::size_t layer) const { return shape_.widths[layer + 1]; }
  MatrixView<const T> inputs_of(std::size_t layer) const;
  MatrixView<const T> weights_of(std::size_t layer) const;
  void reserve(std::size_t batch);

  Shape shape_;
  std::span<const T> parameters_;
  MatrixView<const T> inputs_;
  std::size_t capacity_ = 0;
  std::vector<T> memory_;
  std::vector<T*> values_;
  std::vector<T*> slopes_;
  T* carried_[2] = {};  ///< What a backward or tangent pass takes from one layer to the next, in turn.
};

}  // namespace thalweg
