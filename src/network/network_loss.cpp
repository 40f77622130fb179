#include "network/network_loss.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "network/output_loss.hpp"
#include "network/penalty.hpp"

namespace thalweg {
namespace {

constexpr std::size_t scoring_block = 96;

}  // namespace

NetworkLoss::NetworkLoss(const Network& network, const Examples& training, const Examples& validation,
                         double l2, std::size_t batch)
    : network_(network),
      training_(training),
      validation_(validation),
      l2_(l2),
      pass_(network.shape,
            MatrixView<const float>{training.inputs.get(), training.size(), training.width - 1,
                                    training.width, 1},
            batch),
      scores_(thread_count()) {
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
  return l2_ > 0 ? l2_ * penalise(network_.shape, 0, x) : 0;
}

double NetworkLoss::sum(std::span<const float> x, RowList rows, double factor, std::span<float> gradient,
                        std::size_t part) {
  const auto loss = [&](MatrixView<float> outputs, RowList block) {
    double total = 0;
    for (std::size_t i = 0; i < block.size(); ++i)
      total += loss_of(outputs, i, training_, block[i], static_cast<float>(factor));
    return total;
  };
  const double total = factor * pass_.differentiate(x, rows, loss, gradient, part);
  const double share = l2_ * factor * static_cast<double>(rows.size());
  return l2_ > 0 ? total + share * penalise(network_.shape, 0, x, 2 * share, gradient) : total;
}

NetworkLoss::Score NetworkLoss::score(std::span<const float> x, const Examples& examples) {
  const std::size_t parts = std::min(scores_.size(), part_count(examples.size() * x.size() / 8));
  parallel_for(parts, [&](std::size_t part) {
    Score own;
    const Range range = part_of(examples.size(), parts, part, 16);
    for (std::size_t first = range.begin; first < range.end; first += scoring_block) {
      const auto outputs = pass_.layers(part).forward(
          x, examples.inputs_of(first, std::min(scoring_block, range.end - first)));
      for (std::size_t i = 0; i < outputs.columns; ++i) {
        if (network_.classifies &&
            static_cast<float>(largest_output(outputs, i)) == examples.targets[first + i]) {
          own.accuracy += examples.weights[first + i];
        }
        own.loss += loss_of(outputs, i, examples, first + i, 1);
      }
    }
    scores_[part] = own;
  });
  Score total;
  for (std::size_t part = 0; part < parts; ++part) {
    total.loss += scores_[part].loss;
    total.accuracy += scores_[part].accuracy;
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
  const MatrixView<float> outputs = pass_.layers(0).forward(x, validation_.inputs_of(0, rows));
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
