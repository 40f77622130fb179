#pragma once
#include <vector>

#include <thalweg/network/recipe.hpp>

#include "network/batch_pass.hpp"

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

  /// Hands the gradient to `use` in slices, side by side, and `use` may then move that slice of x. Rows that
  /// have no weight at all give zero for both.
  Value differentiate(std::span<const T> x, RowList rows,
                      FunctionRef<void(std::size_t first, std::span<const T> gradient)> use);
  Value value(std::span<const T> x, RowList rows) {
    return differentiate(x, rows, [](std::size_t, std::span<const T>) {});
  }

  /// A row of outputs, before the link, for each of these rows.
  Matrix outputs(std::span<const T> x, RowList rows) { return pass_.outputs(x, rows); }
  /// Of all rows: the mean R² of the outputs, or the share of rows in which every label is right.
  double score(std::span<const T> x);

 private:
  double weight(std::size_t row) const { return data_.weights.empty() ? 1 : data_.weights[row]; }
  double replace_by_slopes(MatrixView<T> outputs, RowList rows, double factor) const;

  const RecipeRows& data_;
  const Recipe& recipe_;
  BatchPass<T> pass_;
  BatchGradient<T> gradient_;
};

/// 0, 1, ..., or `most` of those that are spread evenly.
std::vector<std::size_t> spread_rows(std::size_t rows, std::size_t most = SIZE_MAX);

}  // namespace thalweg
