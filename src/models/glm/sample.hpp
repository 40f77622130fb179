#pragma once
#include <memory>
#include <optional>

#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// A copy of about one row in `stride`, each with that many times its weight, and of every row of a rare
/// class. It supplies a start and a preconditioner. Its Hessian divided by `stride` is part of the whole
/// one, and so a lower bound on it, whatever the sample has missed.
class Sample {
 public:
  /// 1 where a sample would not pay.
  static std::size_t stride_for(const Problem& whole);

  Sample(const Problem& whole, std::size_t stride);

  Problem& problem() { return *problem_; }
  double stride() const { return stride_; }

 private:
  StandardDesign copy_dense(const StandardDesign& design, const std::vector<std::size_t>& rows);
  StandardDesign copy_sparse(const StandardDesign& design, const std::vector<std::size_t>& rows);

  double stride_;
  std::unique_ptr<float[]> dense_;
  SparseMatrix sparse_;
  Vector targets_;
  Vector weights_;
  std::optional<Problem> problem_;
};

}  // namespace thalweg::glm
