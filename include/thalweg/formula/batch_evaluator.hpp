#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/formula/formula.hpp>

namespace thalweg {

/// What each variable of a formula stands for. The lists may hold more than the formula uses.
struct BatchNames {
  std::vector<std::string> scalars;  ///< The same in every row.
  std::vector<std::string> columns;  ///< A value for each row.
  std::vector<std::string> varied;   ///< Those of either kind that derivatives are taken by.
};

/// The values of the variables, in the order of `BatchNames`.
struct Batch {
  ConstSpan scalars;
  std::span<const ConstSpan> columns;
  std::size_t first_row = 0;  ///< Row i of a result comes from row first_row + i of the columns.
};

/// A formula and its exact derivatives over many rows, on vector instructions and the calling thread. It
/// has scratch space of its own, so each thread needs its own. No call allocates. The length of the
/// result says how many rows to do, and a result must not overlap a column.
class BatchEvaluator {
 public:
  /// Throws an Error that points at a variable that is neither a scalar nor a column.
  BatchEvaluator(const Formula& formula, const BatchNames& names);
  BatchEvaluator(BatchEvaluator&&) noexcept;
  BatchEvaluator& operator=(BatchEvaluator&&) noexcept;
  ~BatchEvaluator();

  void values(const Batch& batch, Span values);
  /// slopes(k, i) is the derivative of values[i] by varied variable k. Its column stride must be 1.
  void values_and_slopes(const Batch& batch, Span values, MatrixView<double> slopes);
  /// The same, with the second derivatives along `direction` in place of the values. It has an entry for each
  /// varied variable.
  void bends_and_slopes(const Batch& batch, ConstSpan direction, Span bends, MatrixView<double> slopes);

 private:
  struct Programs;
  std::unique_ptr<Programs> programs_;
};

}  // namespace thalweg
