#pragma once
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <thalweg/base/stopwatch.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/descent/run.hpp>

namespace thalweg {

/// A loss that is a mean over rows, for minibatches. T is float or double.
template <class T>
class BatchLoss {
 public:
  virtual ~BatchLoss() = default;

  virtual std::size_t rows() const = 0;
  /// Into how many parts a batch is cut. They run side by side, so each needs its own scratch space.
  virtual std::size_t parts() const { return 1; }
  /// Returns `factor` times the sum of the losses of `rows`, and overwrites `gradient` with its gradient.
  /// Each row carries its weight (the mean weight is 1) and the whole penalty.
  virtual double sum(std::span<const T> x, std::span<const std::size_t> rows, double factor,
                     std::span<T> gradient, std::size_t part) = 0;
  /// The mean over all rows. It is asked for at the start and at the end.
  virtual double loss(std::span<const T> x) = 0;
  /// The mean over held-out rows, if there are any.
  virtual std::optional<double> validation_loss(std::span<const T> /*x*/) { return {}; }
  /// A steadier measure by which to rank points, where the validation loss is too noisy. Lower is better.
  virtual std::optional<double> validation_score(std::span<const T> /*x*/) { return {}; }
  /// What a loss of 1 is in the user's units.
  virtual double loss_unit() const { return 1; }
};

struct MinibatchPlan {
  std::string method = "adam";  ///< `gd`, `momentum`, `nesterov` or `adam`.
  std::size_t batch = 32;
  std::optional<std::size_t> epochs;
  /// Where the options give no rate, the run starts from this one and lowers it as it sees fit.
  double own_rate = 0;
  std::size_t patience = 100;  ///< The fewest steps without gain that make a plateau.
};

/// How a run stood after an epoch, or after a stretch of a long one.
struct Checkpoint {
  double epoch = 0;
  double loss = 0;  ///< The mean of the batches since the last checkpoint.
  std::optional<double> validation_loss;
  double rate = 0;
};

/// `parameters` and `loss` are those of checkpoint `kept`: the best on held-out rows, or else the last
/// finite one. The outcome is `diverged` if the loss overflowed or ended far above its start.
struct MinibatchRun : Run {
  std::vector<Checkpoint> checkpoints;  ///< The first is the start.
  std::size_t kept = 0;
  double epochs = 0;
  double highest_loss = 0;  ///< Of any batch, since the run last went back to safety.
  Vector last_parameters;   ///< Where the last step ended; they may not be finite.
};

/// Runs `Descent` over shuffled minibatches, one step for each. A rate in the options is followed exactly,
/// under their schedule. Without one, the run lowers its rate when the loss levels off, goes back and
/// lowers it when the loss explodes, and keeps an average of its recent points, which has less noise.
///
/// It ends when the validation loss no longer falls; with no held-out rows and no length given, when the
/// training loss no longer does. Tolerances are tested at checkpoints. Bounds are refused.
template <class T>
MinibatchRun descend_by_batches(BatchLoss<T>& loss, std::span<const T> start, const MinibatchPlan& plan,
                                const Options& options, Stopwatch clock = {});

}  // namespace thalweg
