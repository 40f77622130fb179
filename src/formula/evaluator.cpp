#include <thalweg/formula/evaluator.hpp>

#include <utility>

#include "formula/point_function.hpp"
#include "formula/workspace.hpp"

namespace thalweg {

void formula::PointFunction::hessian(ConstSpan x, Matrix& hessian) {
  axis_.resize(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    axis_[i] = 1;
    hessian_product(x, axis_, hessian.row(i));
    axis_[i] = 0;
  }
}

Evaluator::Evaluator(const Formula& formula, const std::vector<std::string>& names) {
  formula::Workspace work(formula, names);
  auto split = split_into_families(work.graph, work.root, work.inputs);
  function_ = split ? split_function(std::move(*split))
                    : whole_function(std::move(work.graph), work.root, std::move(work.inputs));
}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

double Evaluator::value(ConstSpan x) { return function_->value(x); }

double Evaluator::value_and_gradient(ConstSpan x, Span gradient) {
  return function_->value_and_gradient(x, gradient);
}

void Evaluator::hessian_product(ConstSpan x, ConstSpan v, Span product) {
  function_->hessian_product(x, v, product);
}

void Evaluator::hessian(ConstSpan x, Matrix& hessian) {
  function_->hessian(x, hessian);
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) hessian(j, i) = hessian(i, j);
  }
}

}  // namespace thalweg
