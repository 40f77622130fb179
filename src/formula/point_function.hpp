#pragma once
#include <memory>

#include <thalweg/base/matrix.hpp>

#include "formula/families.hpp"

namespace thalweg::formula {

/// What stands behind an `Evaluator`.
class PointFunction {
 public:
  virtual ~PointFunction() = default;

  virtual double value(ConstSpan x) = 0;
  virtual double value_and_gradient(ConstSpan x, Span gradient) = 0;
  virtual void hessian_product(ConstSpan x, ConstSpan v, Span product) = 0;
  /// Each row by a product, unless there is a quicker way. The triangles may differ by rounding.
  virtual void hessian(ConstSpan x, Matrix& hessian);

 private:
  Vector axis_;
};

/// Differentiates the whole graph, and runs it node by node.
std::unique_ptr<PointFunction> whole_function(Graph graph, Id root, std::vector<Id> point);

/// Runs each family as a batch, and joins them to the rest by the chain rule.
std::unique_ptr<PointFunction> split_function(Split split);

}  // namespace thalweg::formula
