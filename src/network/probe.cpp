#include "network/probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "network/output_loss.hpp"

namespace thalweg {
namespace {

constexpr std::size_t curvature_rows = 256;
constexpr std::size_t most_power_steps = 16;
constexpr std::size_t dead_unit_rows = 1024;
constexpr float flat_slope = 1e-3F;

struct Sample {
  Sample(const Examples& examples, std::size_t most) : width(examples.width) {
    const std::size_t count = std::min(most, examples.size());
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t row = i * examples.size() / count;
      const float* first = examples.inputs_of(row, 1).data;
      values.insert(values.end(), first, first + width);
      weights.push_back(examples.weights[row]);
    }
    const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (float& weight : weights) weight /= total;
  }

  MatrixView<const float> inputs() const { return {values.data(), width, weights.size(), 1, width}; }

  std::size_t width;
  std::vector<float> values;
  std::vector<float> weights;  ///< They sum to 1.
};

// Multiplies changes in the outputs by the Hessian of the loss: diag(p) - p pᵀ for probabilities p.
void bend(MatrixView<float> changes, MatrixView<const float> probabilities, const Sample& sample,
          bool classifies) {
  for (std::size_t j = 0; j < changes.columns; ++j) {
    float mean = 0;
    for (std::size_t i = 0; classifies && i < changes.rows; ++i) mean += probabilities(i, j) * changes(i, j);
    for (std::size_t i = 0; i < changes.rows; ++i) {
      const float second_derivative = classifies ? probabilities(i, j) : 2 / static_cast<float>(changes.rows);
      changes(i, j) = sample.weights[j] * second_derivative * (changes(i, j) - mean);
    }
  }
}

double squared_norm(std::span<const float> x) {
  return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(),
                               [](double value) { return value * value; });
}

std::vector<Share> shares_by_layer(const Shape& shape, std::span<const float> direction) {
  std::vector<Share> shares;
  for (std::size_t i = 0; i < shape.layers(); ++i) {
    const auto layer = shape.layer(direction, i);
    shares.push_back({layer_name(shape, i), squared_norm({layer.data, layer.rows * layer.columns})});
  }
  std::ranges::sort(shares, std::greater(), &Share::share);
  return shares;
}

}  // namespace

std::string layer_name(const Shape& shape, std::size_t layer) {
  return layer + 1 < shape.layers() ? fmt::format("hidden layer {}", layer + 1) : "the output layer";
}

// The power method finds the two digits that a sample can give, and holds two vectors where Lanczos holds
// all.
Curvature measure_curvature(const Network& network, const Examples& examples, double l2) {
  const Sample sample(examples, curvature_rows);
  Layers<float> layers(network.shape);
  const MatrixView<float> outputs = layers.forward(network.parameters, sample.inputs());
  for (std::size_t j = 0; network.classifies && j < outputs.columns; ++j) softmax(outputs, j);

  Random random(0);
  std::vector<float> direction = initial_parameters<float>(network.shape, random);
  std::vector<float> image(direction.size());
  double top = 0;
  for (std::size_t step = 0; step < most_power_steps; ++step) {
    const MatrixView<float> changes = layers.tangent(direction);
    bend(changes, outputs, sample, network.classifies);
    layers.backward(changes, image);
    const double before = std::exchange(top, std::sqrt(squared_norm(image)));
    if (!(top > 0 && top < infinity)) return {.max = top + 2 * l2};
    std::ranges::transform(image, direction.begin(),
                           [&](double value) { return static_cast<float>(value / top); });
    if (step > 3 && top - before < 3e-3 * top) break;
  }
  return {.max = top + 2 * l2, .stiffest = shares_by_layer(network.shape, direction)};
}

std::vector<std::size_t> count_dead_units(const Shape& shape, std::span<const float> parameters,
                                          const Examples& examples) {
  const Sample sample(examples, dead_unit_rows);
  Layers<float> layers(shape);
  layers.forward(parameters, sample.inputs());
  std::vector<std::size_t> dead(shape.layers() - 1);
  for (std::size_t layer = 0; layer < dead.size(); ++layer) {
    const MatrixView<const float> slopes = layers.slopes(layer);
    for (std::size_t unit = 0; unit < slopes.rows; ++unit) {
      const std::span<const float> of_unit(&slopes(unit, 0), slopes.columns);
      if (std::ranges::all_of(of_unit, [](float slope) { return std::abs(slope) < flat_slope; }))
        ++dead[layer];
    }
  }
  return dead;
}

}  // namespace thalweg
