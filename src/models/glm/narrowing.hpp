#pragma once
#include <optional>

#include "models/glm/hessian.hpp"

namespace thalweg::glm {

/// A copy of some columns of a sparse problem with an L1 penalty. The others' coefficients are zero.
class Narrowing {
 public:
  /// The columns that are in use at the point or pulled from zero, and as many again of the nearest to that.
  static Indices columns_for(const Problem& whole, const Iterate& point);

  Narrowing(const Problem& whole, const Indices& columns);

  Problem& problem() { return *problem_; }
  /// From a value for each coefficient of the whole.
  template <class T>
  std::vector<T> narrowed(const std::vector<T>& values) const {
    std::vector<T> some(sources_.size());
    for (std::size_t k = 0; k < some.size(); ++k) some[k] = values[sources_[k]];
    return some;
  }
  /// Writes only the coefficients that it has.
  void widen(ConstSpan narrow, Span theta) const;

 private:
  void copy_rows(const Problem& whole, const Indices& columns);

  Indices sources_;    ///< Of each coefficient, in the whole problem.
  SparseMatrix rows_;  ///< The shortest first, so that the processor foresees where each ends.
  Vector targets_, weights_;
  std::optional<Problem> problem_;
};

}  // namespace thalweg::glm
