#pragma once
#include <memory>
#include <string>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/formula/formula.hpp>

namespace thalweg {

namespace formula {
class PointFunction;
}

/// The value and exact derivatives of a formula at one point. It has scratch space of its own, so each
/// thread needs its own. Only the first call of each kind of second derivative allocates.
class Evaluator {
 public:
  /// A point lists its values in the order of `names`, which may hold more than the formula uses.
  /// Throws an Error that points at a variable that is not among them.
  Evaluator(const Formula& formula, const std::vector<std::string>& names);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  double value(ConstSpan x);
  double value_and_gradient(ConstSpan x, Span gradient);
  void hessian_product(ConstSpan x, ConstSpan v, Span product);
  /// Fills both triangles of a square matrix that has a row for each name.
  void hessian(ConstSpan x, Matrix& hessian);

 private:
  std::unique_ptr<formula::PointFunction> function_;
};

}  // namespace thalweg
