#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/base/vector.hpp>

// The mechanics of a step on a minibatch, whatever settles its rate and the end of the run.
namespace thalweg {

using RowList = std::span<const std::size_t>;

/// Deals out all rows in batches, epoch after epoch. The last batch of an epoch may be short.
class BatchOrder {
 public:
  BatchOrder(std::size_t rows, std::size_t batch, std::uint64_t seed, bool shuffle = true);

  RowList next();
  /// Whether the latest batch was the last of its epoch.
  bool epoch_ended() const { return dealt_ == order_.size(); }
  RowList all() const { return order_; }

 private:
  std::vector<std::size_t> order_;
  std::size_t batch_;
  Random random_;
  bool shuffle_;
  std::size_t dealt_ = 0;
};

/// The gradient of a batch, worked out in parts side by side. T is float or double.
template <class T>
class BatchGradient {
 public:
  /// Returns the loss of some rows, and overwrites the gradient.
  using OfRows = FunctionRef<double(RowList rows, std::span<T> gradient, std::size_t part)>;
  /// Takes the entries from `first` on, which it may change.
  using Use = FunctionRef<double(std::size_t first, std::span<T> gradient)>;

  BatchGradient(std::size_t size, std::size_t parts);

  /// Returns the sum of the parts' losses.
  double compute(RowList rows, OfRows of_rows);
  /// Adds up the parts a slice at a time, and hands over each while it is in the nearest cache. Slices run
  /// side by side. Returns the sum of what `use` returns. Call it once for each `compute`.
  double for_each_slice(Use use);

 private:
  std::vector<std::vector<T>> gradients_;
  std::size_t stretches_;  ///< Of slices, one for each thread.
  Vector sums_;
};

}  // namespace thalweg
