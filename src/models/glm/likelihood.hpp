#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include <thalweg/base/function_ref.hpp>

#include "models/glm/block.hpp"

namespace thalweg::glm {

/// A flag for each coefficient, or for each output of each row.
using Flags = std::vector<std::uint8_t>;

/// One thread's part in a pass. The arrays hold values for the rows of `block`, laid out as `RowTerms` says.
struct Worker {
  Block block;
  Multiplier point;      ///< Holds the coefficients at which the loss is taken.
  Multiplier direction;  ///< For a second vector.
  Vector targets, weights, slopes, curvatures, changes;
  Vector sums;  ///< Zero at the start of a pass.

  std::size_t part = 0;  ///< Below `thread_count()`.
  Range share;           ///< The rows that are still to come.
  std::size_t height = 0;

  Worker(const StandardDesign& design, std::size_t outputs);
  /// Selects the next block, if there is one.
  bool next();

  /// With several outputs, that of class k in row i.
  double probability(std::size_t i, std::size_t k) const { return curvatures[k * block.stride() + i]; }
  /// The derivative of that probability's logarithm with respect to the score of class l.
  double log_slope(std::size_t i, std::size_t k, std::size_t l) const {
    if (k != l) return -probability(i, l);
    if (probability(i, k) < 0.999) return 1 - probability(i, k);
    // Near certainty that difference would cancel.
    double others = 0;
    for (std::size_t other = 0; other < block.outputs(); ++other)
      others += other == k ? 0 : probability(i, other);
    return others;
  }
  /// The second derivative of row i's loss with respect to the scores of outputs k and l.
  double curvature(std::size_t i, std::size_t k, std::size_t l) const {
    if (block.outputs() == 1) return curvatures[i];
    return weights[i] * probability(i, k) * log_slope(i, k, l);
  }
  /// For each row, the mean of that over the outputs k = l. It may overwrite `changes`.
  ConstSpan mean_curvatures();
};

/// The mean loss of the rows, with no penalty, as a function of the standard coefficients θ. Each method
/// is one pass over this rank's rows, on all threads, and one sum over the ranks.
class Likelihood {
 public:
  /// Borrows everything. Sums are divided by `total_weight`.
  Likelihood(const StandardDesign& design, Family family, std::size_t outputs, ConstSpan targets,
             ConstSpan weights, double total_weight);

  const StandardDesign& design() const { return design_; }
  Family family() const { return family_; }
  std::size_t outputs() const { return outputs_; }
  std::size_t size() const { return outputs_ * design_.width(); }
  double target(std::size_t row) const { return targets_[row]; }
  double weight(std::size_t row) const { return weights_.empty() ? 1 : weights_[row]; }
  double total_weight() const { return total_weight_; }
  std::size_t passes() const { return passes_; }
  /// The time of a pass, in units of one dense entry.
  double pass_cost() const;

  /// Means over the rows. An empty `gradient` is not worked out.
  Tally evaluate(ConstSpan theta, Span gradient);
  /// The sum, not the mean, over a few rows, on this thread and rank alone.
  double evaluate_rows(std::span<const std::size_t> rows, ConstSpan theta, Span gradient);
  /// product <- H v. Returns vᵀ H v, summed row by row, so that it is accurate even where it is tiny.
  double hessian_product(ConstSpan theta, ConstSpan v, Span product);
  /// The most that adding `move` to the coefficients changes the log-odds, or log-mean, of any row.
  double reach(ConstSpan move);
  /// Those of this rank's rows, with the outputs of a row side by side.
  void scores(ConstSpan theta, Span all);

  /// Gives each thread's worker to `body`, which takes its blocks of `height` rows in turn. Returns the mean
  /// of the workers' `sums`, which lasts until the next pass. `work` is the cost in plain passes.
  Span pass(std::size_t sums, std::size_t height, double work, FunctionRef<void(Worker&)> body);
  /// Fills the worker's targets and weights for its block.
  void load_rows(Worker& worker) const;
  /// That, and then its slopes and curvatures at its point.
  Tally derive(Worker& worker) const;
  /// As `derive`, without a product where the curvatures do not depend on the point.
  void derive_curvatures(Worker& worker) const;

  /// Sum gradients in extended precision.
  bool precise = false;
  /// Empty, or for each output of each row, whether it counts as fitted in the limit: with one output the
  /// row adds nothing, and with several that class has no chance in it.
  Flags separated;

 private:
  const StandardDesign& design_;
  Family family_;
  std::size_t outputs_;
  ConstSpan targets_;
  ConstSpan weights_;
  double total_weight_;
  std::size_t height_;
  std::size_t passes_ = 0;
  std::vector<Worker> workers_;
};

}  // namespace thalweg::glm
