#pragma once
#include <cstddef>
#include <optional>
#include <vector>

#include <thalweg/descent/minibatch.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/network/network.hpp>

namespace thalweg {

struct NetworkData {
  Inputs inputs;
  /// A column for each quantity to predict; for a classifier one column, of classes 0, 1, ...
  MatrixView<const double> targets;
  ConstSpan weights;  ///< Empty, or one that is not negative for each row.
};

struct NetworkOptions {
  /// The method is `auto` (Adam), `adam`, `gd`, `momentum` or `nesterov`; a step is one minibatch. Without a
  /// rate, the run picks and lowers its own. Bounds are refused.
  Options descent;
  std::size_t classes = 0;                         ///< 0 for regression.
  std::optional<std::vector<std::size_t>> hidden;  ///< Widths; by default 64 to 256, and then 64.
  std::optional<Activation> activation;            ///< `relu` by default.
  std::optional<std::size_t> batch;   ///< Rows in a minibatch; by default it follows their number.
  std::optional<std::size_t> epochs;  ///< The most passes over the rows.
  /// Adds l2 * sum of squared weights, without the biases, to the loss of the scaled problem.
  double l2 = 0;
  bool scale = true;  ///< Centre and scale the inputs and the targets inside.

  /// The share of the rows to hold out, from each class alike; 0 for none. By default it follows their
  /// number.
  std::optional<double> validation_share;
  std::optional<NetworkData> validation;  ///< Rows to validate on, in place of a share.
  std::optional<Network> start;           ///< Resumes from this network, and keeps its shape and scaling.
};

struct NetworkMetrics {
  /// A weighted mean over rows, without the penalty: squared error or negative log-likelihood. Several
  /// targets are first brought to the same spread, and then averaged.
  double loss = not_a_number;
  std::optional<double> r2;  ///< Of a regression whose target varies.
  std::optional<double> accuracy;
};

/// The outcome is never `converged`. `parameters` is empty: the weights are in `network`.
struct NetworkFit : Result {
  Network network;  ///< The best by validation loss, however the run ended.
  NetworkMetrics metrics;
  std::optional<NetworkMetrics> validation_metrics;
  std::size_t training_rows = 0;
  std::size_t validation_rows = 0;
  std::size_t batch = 0;
  double epochs = 0;
  std::vector<Checkpoint> checkpoints;
  std::size_t kept = 0;                 ///< The checkpoint that `network` is from.
  std::vector<std::size_t> dead_units;  ///< In each hidden layer, when the run ended.
};

/// Trains a multilayer network in single precision. A run that fails is a result; bad input throws an Error.
NetworkFit train_network(const NetworkData& data, const NetworkOptions& options = {});

}  // namespace thalweg
