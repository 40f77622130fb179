#include "network/network_loss.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/kernels/matrix_product.hpp>

#include "network/output_loss.hpp"

namespace thalweg {
namespace {

constexpr std::size_t least_rows_of_a_part = 32;
constexpr std::size_t scoring_block = 96;

float* room(std::vector<float>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

void add(float* to, const float* values, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) to[i] += values[i];
}

// Whether the first layer holds most of the parameters, and more of them than it gives sums for a batch.
bool first_layer_dominates(const Shape& shape, std::size_t batch) {
  return shape.inputs() >= 2 * batch && 2 * shape.offset(1) > shape.parameter_count();
}

}  // namespace

NetworkLoss::NetworkLoss(const Network& network, const Examples& training, const Examples& validation,
                         double l2, std::size_t batch)
    : network_(network),
      training_(training),
      validation_(validation),
      l2_(l2),
      parts_(std::clamp<std::size_t>(batch / least_rows_of_a_part, 1,
                                     part_count(batch * network.shape.parameter_count() / 2))),
      by_inputs_(parts_ > 1 && first_layer_dominates(network.shape, batch)) {
  for (std::size_t i = 0; i < thread_count(); ++i) workers_.push_back({Layers<float>(network.shape)});
  if (const Vector& spreads = network.target_scaling.spreads; !spreads.empty()) {
    loss_unit_ = std::inner_product(spreads.begin(), spreads.end(), spreads.begin(), 0.0) /
                 static_cast<double>(spreads.size());
  }
}

float NetworkLoss::loss_of(MatrixView<float> outputs, std::size_t column, const Examples& examples,
                           std::size_t row, float factor) const {
  const float weight = examples.weights[row];
  return weight *
         (network_.classifies
              ? cross_entropy(outputs, column, static_cast<std::size_t>(examples.targets[row]),
                              weight * factor)
              : squared_error(outputs, column, &examples.targets[row * outputs.rows], weight * factor));
}

double NetworkLoss::penalty(std::span<const float> x) const {
  double squares = 0;
  for (std::size_t i = 0; l2_ > 0 && i < network_.shape.layers(); ++i) {
    const auto layer = network_.shape.layer(x, i);
    squares += std::transform_reduce(layer.data, &layer(layer.rows - 1, 0), layer.data, 0.0);
  }
  return l2_ * squares;
}

MatrixView<const float> NetworkLoss::gather(RowList rows, Range inputs, Worker& worker) const {
  const std::size_t width = inputs.size();
  const auto source = [&](std::size_t i) { return training_.inputs_of(rows[i], 1).data + inputs.begin; };
  float* gathered = room(worker.inputs, rows.size() * width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float* soon = source(std::min(i + 4, rows.size() - 1));
    for (std::size_t j = 0; j < std::min<std::size_t>(width, 128); j += 16) hwy::Prefetch(soon + j);
    std::copy_n(source(i), width, gathered + i * width);
  }
  return {gathered, width, rows.size(), 1, width};
}

double NetworkLoss::differentiate_outputs(MatrixView<float> outputs, RowList rows, float factor) const {
  double total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) total += loss_of(outputs, i, training_, rows[i], factor);
  return total;
}

double NetworkLoss::sum_by_rows(std::span<const float> x, RowList rows, float factor,
                                std::span<float> gradient, Worker& worker) {
  const MatrixView<float> outputs = worker.layers.forward(x, gather(rows, {0, training_.width}, worker));
  const double total = differentiate_outputs(outputs, rows, factor);
  worker.layers.backward(outputs, gradient);
  return total;
}

void NetworkLoss::pass_above(std::span<const float> x, RowList rows, Range own, float factor,
                             Worker& worker) {
  const MatrixView<float> sums = worker.layers.first_sums(own.size());
  std::fill_n(sums.data, sums.rows * sums.columns, 0.0F);
  for (std::size_t part = 0; part < parts_; ++part) {
    for (std::size_t unit = 0; unit < sums.rows; ++unit) {
      add(sums.data + unit * own.size(), workers_[part].partial_sums.data() + unit * rows.size() + own.begin,
          own.size());
    }
  }
  const MatrixView<float> outputs = worker.layers.forward_above(x);
  worker.sum.loss = differentiate_outputs(outputs, rows.subspan(own.begin, own.size()), factor);
  const auto slopes = worker.layers.backward_above(outputs, {room(worker.gradient, x.size()), x.size()});
  for (std::size_t unit = 0; unit < slopes.rows; ++unit) {
    std::copy_n(slopes.data + unit * own.size(), own.size(),
                first_slopes_.data() + unit * rows.size() + own.begin);
  }
}

// Threads that share out rows each read every weight and write every slope, which then cross between their
// caches in each step. Here each keeps to the first-layer weights of its own inputs, and only sums cross.
double NetworkLoss::sum_by_inputs(std::span<const float> x, RowList rows, float factor,
                                  std::span<float> gradient) {
  const Shape& shape = network_.shape;
  const std::size_t units = shape.widths[1], count = rows.size();
  const auto inputs_of = [&](std::size_t part) { return part_of(training_.width, parts_, part, 4); };
  const MatrixView<const float> slopes{room(first_slopes_, units * count), units, count};
  parallel_for(parts_, [&](std::size_t part) {
    const Range own = inputs_of(part);
    product({room(workers_[part].partial_sums, units * count), units, count},
            shape.layer(x, 0).middle_rows(own.begin, own.size()).transposed(),
            gather(rows, own, workers_[part]));
  });
  const std::size_t row_parts = std::min(parts_, (count + 15) / 16);
  parallel_for(row_parts, [&](std::size_t part) {
    pass_above(x, rows, part_of(count, row_parts, part, 16), factor, workers_[part]);
  });
  parallel_for(parts_, [&](std::size_t part) {
    const Range own = inputs_of(part);
    product(shape.layer(gradient, 0).middle_rows(own.begin, own.size()),
            {workers_[part].inputs.data(), own.size(), count, 1, own.size()}, slopes.transposed());
    const Range above = part_of(x.size() - shape.offset(1), parts_, part, 16);
    const std::size_t first = shape.offset(1) + above.begin;
    std::fill_n(gradient.data() + first, above.size(), 0.0F);
    for (std::size_t i = 0; i < row_parts; ++i)
      add(gradient.data() + first, workers_[i].gradient.data() + first, above.size());
  });
  double total = 0;
  for (std::size_t i = 0; i < row_parts; ++i) total += workers_[i].sum.loss;
  return total;
}

double NetworkLoss::sum(std::span<const float> x, RowList rows, double factor, std::span<float> gradient,
                        std::size_t part) {
  const double total = by_inputs_
                           ? sum_by_inputs(x, rows, static_cast<float>(factor), gradient)
                           : sum_by_rows(x, rows, static_cast<float>(factor), gradient, workers_[part]);
  const auto count = static_cast<double>(rows.size());
  const auto pull = static_cast<float>(2 * l2_ * factor * count);
  for (std::size_t i = 0; l2_ > 0 && i < network_.shape.layers(); ++i) {
    const std::size_t first = network_.shape.offset(i);
    const std::size_t end = first + network_.shape.widths[i] * network_.shape.widths[i + 1];
    for (std::size_t j = first; j < end; ++j) gradient[j] += pull * x[j];
  }
  return factor * (total + count * penalty(x));
}

NetworkLoss::Score NetworkLoss::score(std::span<const float> x, const Examples& examples) {
  const std::size_t parts = std::min(workers_.size(), part_count(examples.size() * x.size() / 8));
  parallel_for(parts, [&](std::size_t part) {
    Worker& worker = workers_[part];
    worker.sum = {};
    const Range range = part_of(examples.size(), parts, part, 16);
    for (std::size_t first = range.begin; first < range.end; first += scoring_block) {
      const auto outputs =
          worker.layers.forward(x, examples.inputs_of(first, std::min(scoring_block, range.end - first)));
      for (std::size_t i = 0; i < outputs.columns; ++i) {
        if (network_.classifies &&
            static_cast<float>(largest_output(outputs, i)) == examples.targets[first + i]) {
          worker.sum.accuracy += examples.weights[first + i];
        }
        worker.sum.loss += loss_of(outputs, i, examples, first + i, 1);
      }
    }
  });
  Score total;
  for (std::size_t part = 0; part < parts; ++part) {
    total.loss += workers_[part].sum.loss;
    total.accuracy += workers_[part].sum.accuracy;
  }
  const double weight = std::accumulate(examples.weights.begin(), examples.weights.end(), 0.0);
  return {total.loss / weight, total.accuracy / weight};
}

std::optional<double> NetworkLoss::validation_loss(std::span<const float> x) {
  if (validation_.size() == 0) return {};
  return score(x, validation_).loss;
}

// The likelihood of one confident mistake outweighs all other rows, and so favours a network that has hardly
// begun. The squared error of the probabilities is least at the same truth, but bounded.
std::optional<double> NetworkLoss::validation_score(std::span<const float> x) {
  const std::size_t rows = validation_.size();
  if (!network_.classifies || rows == 0 || rows >= steady_validation_rows) return {};
  const MatrixView<float> outputs = workers_[0].layers.forward(x, validation_.inputs_of(0, rows));
  double sum = 0;
  for (std::size_t i = 0; i < rows; ++i) {
    cross_entropy(outputs, i, static_cast<std::size_t>(validation_.targets[i]), 1.0F);
    for (std::size_t k = 0; k < outputs.rows; ++k)
      sum += validation_.weights[i] * outputs(k, i) * outputs(k, i);
  }
  return sum / static_cast<double>(rows);
}

double NetworkLoss::loss_of_a_constant(const Examples& examples) const {
  const std::size_t outputs = network_.shape.outputs();
  const double total = std::accumulate(examples.weights.begin(), examples.weights.end(), 0.0);
  Vector means(outputs);  // Of each target, or the share of each class.
  double loss = 0;
  if (network_.classifies) {
    for (std::size_t i = 0; i < examples.size(); ++i) {
      means[static_cast<std::size_t>(examples.targets[i])] += examples.weights[i];
    }
    for (const double weight : means) loss -= weight > 0 ? weight * std::log(weight / total) : 0;
    return loss / total;
  }
  const auto weight_of = [&](std::size_t i) -> double { return examples.weights[i / outputs]; };
  for (std::size_t i = 0; i < examples.targets.size(); ++i)
    means[i % outputs] += weight_of(i) * examples.targets[i];
  for (std::size_t i = 0; i < examples.targets.size(); ++i) {
    loss += weight_of(i) * std::pow(examples.targets[i] - means[i % outputs] / total, 2);
  }
  return loss / total / static_cast<double>(outputs);
}

NetworkMetrics NetworkLoss::metrics(std::span<const float> x, const Examples& examples) {
  const Score scaled = score(x, examples);
  NetworkMetrics metrics{.loss = scaled.loss * loss_unit_};
  if (network_.classifies) {
    metrics.accuracy = scaled.accuracy;
  } else if (const double variance = loss_of_a_constant(examples); variance > 0) {
    metrics.r2 = 1 - scaled.loss / variance;
  }
  return metrics;
}

}  // namespace thalweg
