#pragma once
#include <vector>

#include <thalweg/network/recipe.hpp>

#include "network/examples.hpp"

namespace thalweg {

/// The loss of a recipe on any list of rows. It borrows its arguments.
template <class T>
class RecipeLoss {
 public:
  struct Value {
    double minimised = 0;
    double reported = 0;  ///< See `RecipeRun`.
  };

  /// `batch` is the usual number of rows, which settles how many threads share them.
  RecipeLoss(const RecipeRows& data, const Recipe& recipe, std::size_t batch);

  /// Also sets `gradient`. Rows that have no weight at all give zero for both.
  Value differentiate(std::span<const T> x, RowList rows);
  std::span<const T> gradient() const { return workers_[0].gradient; }

  /// A row of outputs, before the link, for each of these rows.
  Matrix outputs(std::span<const T> x, RowList rows);
  /// Of all rows: the mean R² of the outputs, or the share of rows in which every label is right.
  double score(std::span<const T> x);

 private:
  struct alignas(64) Worker {
    Layers<T> layers;
    std::vector<T> gradient;
    std::vector<T> block_gradient;
    std::vector<T> scratch;  ///< The gathered inputs or, for sparse ones, a value for each first unit.
    double sum = 0;          ///< Of the weighted losses.
    double squares = 0;      ///< Of this worker's share of the network's weights.
  };

  double weight(std::size_t row) const { return data_.weights.empty() ? 1 : data_.weights[row]; }
  MatrixView<T> forward(std::span<const T> x, RowList rows, Worker& worker) const;
  void backward(MatrixView<const T> slopes, RowList rows, std::span<T> gradient, Worker& worker) const;
  double replace_by_slopes(MatrixView<T> outputs, RowList rows, double factor) const;
  void sum_blocks(std::span<const T> x, RowList rows, double factor, Worker& worker) const;
  double complete_gradient(std::span<const T> x, double pull);

  const RecipeRows& data_;
  const Recipe& recipe_;
  const SparseView* sparse_;
  std::size_t block_;
  std::vector<Worker> workers_;
};

/// 0, 1, ..., or `most` of those that are spread evenly.
std::vector<std::size_t> spread_rows(std::size_t rows, std::size_t most = SIZE_MAX);

}  // namespace thalweg
