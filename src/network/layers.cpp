#include <thalweg/network/layers.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/matrix_product.hpp>

#include "kernels/cache_line.hpp"
#include "network/layer_kernel.hpp"

namespace thalweg {
namespace {

constexpr std::array<std::string_view, 5> activation_names{"relu", "tanh", "gelu", "logistic", "identity"};

// A rectifier passes half of the signal's power (He et al., 2015); the others are scaled for both the
// forward and the backward pass (Glorot and Bengio, 2010), the logistic for its slope of a quarter.
double weight_variance(const Shape& shape, std::size_t layer) {
  const auto inputs = static_cast<double>(shape.widths[layer]);
  const auto outputs = static_cast<double>(shape.widths[layer + 1]);
  const bool hidden = layer + 1 < shape.layers();
  if (hidden && (shape.activation == Activation::relu || shape.activation == Activation::gelu))
    return 2 / inputs;
  return (hidden && layer > 0 && shape.activation == Activation::logistic ? 32 : 2) / (inputs + outputs);
}

}  // namespace

std::string_view name_of(Activation activation) {
  return activation_names[static_cast<std::size_t>(activation)];
}

Activation activation_named(std::string_view name) {
  const auto* found = std::ranges::find(activation_names, name);
  if (found != activation_names.end()) return static_cast<Activation>(found - activation_names.begin());
  const std::vector<std::string> known(activation_names.begin(), activation_names.end());
  throw Error(fmt::format("There is no activation '{}'; there are {}.{}", name, listed(known),
                          suggestion(name, known)));
}

std::size_t Shape::offset(std::size_t layer) const {
  std::size_t count = 0;
  for (std::size_t i = 0; i < layer; ++i) count += (widths[i] + 1) * widths[i + 1];
  return count;
}

std::size_t Shape::units() const { return std::reduce(widths.begin() + 1, widths.end()); }

void Shape::validate() const {
  if (widths.size() < 2 || inputs() == 0 || outputs() == 0) {
    throw Error("A network needs at least one input and one output.");
  }
  if (layers() > most_layers) {
    throw Error(fmt::format("The network has {}; the limit is {}.", counted(layers(), "layer"),
                            counted(most_layers, "layer")));
  }
  double count = 0;  // It cannot wrap around.
  for (std::size_t i = 0; i < layers(); ++i) {
    if (widths[i] == 0) throw Error(fmt::format("Hidden layer {} has no units.", i));
    count += (static_cast<double>(widths[i]) + 1) * static_cast<double>(widths[i + 1]);
  }
  if (count > most_parameters) {
    throw Error(fmt::format("The network would have {} parameters; the limit is {}.", rounded(count),
                            counted(most_parameters, "parameter")));
  }
  if (units() > most_units) {
    throw Error(fmt::format("The network would have {}; the limit is {}.", counted(units(), "unit"),
                            counted(most_units, "unit")));
  }
}

template <class T>
std::vector<T> initial_parameters(const Shape& shape, Random& random) {
  std::vector<T> parameters(shape.parameter_count());
  for (std::size_t i = 0; i < shape.layers(); ++i) {
    const double limit = std::sqrt(3 * weight_variance(shape, i));
    std::generate_n(parameters.data() + shape.offset(i), shape.widths[i] * shape.widths[i + 1],
                    [&] { return static_cast<T>(random.uniform(-limit, limit)); });
  }
  return parameters;
}

template <class T>
Layers<T>::Layers(Shape shape)
    : shape_(std::move(shape)), values_(shape_.layers()), slopes_(shape_.layers()) {}

template <class T>
void Layers<T>::reserve(std::size_t batch) {
  if (batch <= capacity_) return;
  capacity_ = batch;
  // With a row of ones, and in whole cache lines.
  const auto room = [&](std::size_t units) {
    return ((units + 1) * batch / kernel_slack + 1) * kernel_slack;
  };
  const std::size_t widest = *std::max_element(shape_.widths.begin() + 1, shape_.widths.end());
  std::size_t total = 2 * room(widest);
  for (std::size_t i = 0; i < shape_.layers(); ++i) total += 2 * room(width(i));
  memory_.assign(total + kernel_slack, 0);

  T* next = line_aligned(memory_);
  const auto take = [&](std::size_t units) { return std::exchange(next, next + room(units)); };
  for (T*& block : carried_) block = take(widest);
  for (std::size_t i = 0; i < shape_.layers(); ++i) {
    values_[i] = take(width(i));
    slopes_[i] = take(width(i));
  }
}

template <class T>
MatrixView<const T> Layers<T>::inputs_of(std::size_t layer) const {
  return layer == 0 ? inputs_ : MatrixView<const T>{values_[layer - 1], width(layer - 1) + 1, batch()};
}

template <class T>
MatrixView<const T> Layers<T>::weights_of(std::size_t layer) const {
  return shape_.layer(parameters_, layer).middle_rows(0, shape_.widths[layer]);
}

template <class T>
MatrixView<T> Layers<T>::first_sums(std::size_t batch) {
  reserve(batch);
  inputs_ = {.columns = batch};
  return {values_[0], width(0), batch};
}

template <class T>
MatrixView<T> Layers<T>::forward_above(std::span<const T> parameters) {
  parameters_ = parameters;
  for (std::size_t i = 1; i < shape_.layers(); ++i) {
    const std::size_t size = width(i - 1) * batch();
    layer_kernels<T>().activate(shape_.activation, values_[i - 1], slopes_[i - 1], size);
    std::fill_n(values_[i - 1] + size, batch(), T{1});
    product({values_[i], width(i), batch()}, shape_.layer(parameters, i).transposed(), inputs_of(i));
  }
  return {values_.back(), shape_.outputs(), batch()};
}

template <class T>
MatrixView<T> Layers<T>::forward(std::span<const T> parameters, MatrixView<const T> inputs) {
  product(first_sums(inputs.columns), shape_.layer(parameters, 0).transposed(), inputs);
  inputs_ = inputs;
  return forward_above(parameters);
}

template <class T>
MatrixView<const T> Layers<T>::backward_above(MatrixView<const T> output_slopes, std::span<T> gradient) {
  MatrixView<const T> from_above = output_slopes;
  for (std::size_t i = shape_.layers() - 1; i > 0; --i) {
    product(shape_.layer(gradient, i), inputs_of(i), from_above.transposed());
    const MatrixView<T> below{carried_[i % 2], width(i - 1), batch()};
    product(below, weights_of(i), from_above);
    layer_kernels<T>().multiply(below.data, slopes_[i - 1], below.rows * batch());
    from_above = below;
  }
  return from_above;
}

template <class T>
void Layers<T>::backward(MatrixView<const T> output_slopes, std::span<T> gradient) {
  product(shape_.layer(gradient, 0), inputs_, backward_above(output_slopes, gradient).transposed());
}

// It ends in the block that `backward` does not start in, so its result may be passed there.
template <class T>
MatrixView<T> Layers<T>::tangent(std::span<const T> direction) {
  MatrixView<const T> from_below;
  for (std::size_t i = 0;; ++i) {
    const MatrixView<T> out{carried_[(i + 1) % 2], width(i), batch()};
    product(out, shape_.layer(direction, i).transposed(), inputs_of(i));
    if (i > 0) product(out, weights_of(i).transposed(), from_below, Write::add);
    if (i + 1 == shape_.layers()) return out;
    layer_kernels<T>().multiply(out.data, slopes_[i], out.rows * batch());
    from_below = out;
  }
}

template std::vector<float> initial_parameters(const Shape&, Random&);
template std::vector<double> initial_parameters(const Shape&, Random&);
template class Layers<float>;
template class Layers<double>;

}  // namespace thalweg
