#include "network/network_loss.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/base/parallel.hpp>

#include "network/output_loss.hpp"

namespace thalweg {
namespace {

constexpr std::size_t least_rows_of_a_part = 32;
constexpr std::size_t scoring_block = 96;

}  // namespace

NetworkLoss::NetworkLoss(const Network& network, const Examples& training, const Examples& validation,
                         double l2, std::size_t batch)
    : network_(network),
      training_(training),
      validation_(validation),
      l2_(l2),
      parts_(std::clamp<std::size_t>(batch / least_rows_of_a_part, 1,
                                     part_count(batch * network.shape.parameter_count() / 2))) {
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

double NetworkLoss::sum(std::span<const float> x, RowList rows, double factor, std::span<float> gradient,
                        std::size_t part) {
  Worker& worker = workers_[part];
  const std::size_t width = training_.width;
  worker.inputs.resize(std::max(worker.inputs.size(), rows.size() * width));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float* next = training_.inputs_of(rows[std::min(i + 4, rows.size() - 1)], 1).data;
    for (std::size_t j = 0; j < std::min<std::size_t>(width, 128); j += 16) hwy::Prefetch(next + j);
    std::copy_n(training_.inputs.get() + rows[i] * width, width, worker.inputs.data() + i * width);
  }
  const MatrixView<float> outputs =
      worker.layers.forward(x, {worker.inputs.data(), width, rows.size(), 1, width});
  double total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    total += loss_of(outputs, i, training_, rows[i], static_cast<float>(factor));
  }
  worker.layers.backward(outputs, gradient);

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
