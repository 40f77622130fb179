#include "pde/jet_network.hpp"

#include <utility>

#include <thalweg/kernels/elementary.hpp>
#include <thalweg/kernels/matrix_product.hpp>

namespace thalweg::pde {

JetNetwork::JetNetwork(Shape shape, const JetBasis& basis) : shape_(std::move(shape)), basis_(&basis) {
  for (std::size_t layer = 0; layer < shape_.layers(); ++layer) {
    const std::size_t units = shape_.widths[layer + 1];
    for (auto* jets : {&sums_, &slopes_, &value_slopes_, &sum_slopes_})
      jets->emplace_back(basis.size(), units);
    std::ranges::fill(values_.emplace_back(basis.size(), units + 1).at(0, units), 1);
  }
}

// tanh′ = 1 - tanh²
void JetNetwork::apply_tanh(std::size_t layer, std::size_t first, std::size_t count) {
  Jets &values = values_[layer], &slopes = slopes_[layer];
  apply(Elementary::tanh, values.at(0, first, count), sums_[layer].at(0, first, count));
  one_minus_square(slopes.at(0, first, count), values.at(0, first, count));
  for (std::size_t channel = 1; channel < basis_->size(); ++channel) {
    sum_terms(values.at(channel, first, count), basis_->chain[channel], slopes, sums_[layer], first);
    sum_terms(slopes.at(channel, first, count), basis_->product[channel], values, values, first, -1);
  }
}

// sin′ = cos, and cos′ = -sin
void JetNetwork::apply_sine(std::size_t layer, std::size_t unit) {
  Jets &values = values_[layer], &slopes = slopes_[layer];
  apply(Elementary::sin, values.at(0, unit), sums_[layer].at(0, unit));
  apply(Elementary::cos, slopes.at(0, unit), sums_[layer].at(0, unit));
  for (std::size_t channel = 1; channel < basis_->size(); ++channel) {
    sum_terms(values.at(channel, unit), basis_->chain[channel], slopes, sums_[layer], unit);
    sum_terms(slopes.at(channel, unit), basis_->chain[channel], values, sums_[layer], unit, -1);
  }
}

const Jets& JetNetwork::forward(ConstSpan weights, const Jets& inputs) {
  for (std::size_t layer = 0;; ++layer) {
    const Jets& below = layer == 0 ? inputs : values_[layer - 1];
    const std::size_t units = shape_.widths[layer + 1];
    const MatrixView<const double> matrix = shape_.layer(weights, layer).transposed();
    for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
      product(sums_[layer].matrix(channel, units), matrix, below.matrix(channel, below.rows()));
    }
    if (layer + 1 == shape_.layers()) return sums_[layer];
    if (layer > 0) {
      apply_tanh(layer, 0, units);
      continue;
    }
    for (std::size_t unit = 0; unit < units; ++unit) {
      unit % 2 == 1 ? apply_sine(layer, unit) : apply_tanh(layer, unit, 1);
    }
  }
}

void JetNetwork::backward(ConstSpan weights, const Jets& inputs, MatrixView<double> jacobian) {
  for (std::size_t layer = shape_.layers() - 1;; --layer) {
    const std::size_t units = shape_.widths[layer + 1], below = shape_.widths[layer];
    weight_slopes(jacobian.middle_rows(shape_.offset(layer), (below + 1) * units),
                  layer == 0 ? inputs : values_[layer - 1], sum_slopes_[layer], units);
    if (layer == 0) return;
    const MatrixView<const double> matrix = shape_.layer(weights, layer).middle_rows(0, below);
    for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
      product(value_slopes_[layer - 1].matrix(channel, below), matrix,
              sum_slopes_[layer].matrix(channel, units));
    }
    for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
      sum_terms(sum_slopes_[layer - 1].at(channel, 0, below), basis_->adjoint[channel],
                value_slopes_[layer - 1], slopes_[layer - 1]);
    }
  }
}

}  // namespace thalweg::pde
