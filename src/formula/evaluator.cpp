#include <thalweg/formula/evaluator.hpp>

#include <optional>

#include "formula/derivatives.hpp"
#include "formula/program.hpp"
#include "formula/workspace.hpp"

namespace thalweg {

using formula::BatchProgram;
using formula::Id;
using formula::joined;
using formula::ScalarProgram;

struct Evaluator::Programs {
  Programs(const Formula& formula, const std::vector<std::string>& names)
      : work(formula, names),
        point(work.inputs(names)),
        gradient(gradient_of(work.graph, work.root, point)),
        for_value(work.graph, point, {&work.root, 1}),
        for_gradient(work.graph, point, joined(gradient, {&work.root, 1})) {}

  // The Hessian times v is the rate at which the gradient changes along v.
  void differentiate_again() {
    if (!impulse.empty()) return;
    v = work.new_inputs(point.size());
    product = rates_of(work.graph, gradient, point, v);
    impulse.resize(2 * point.size() + 1);
    impulse[point.size()] = 1;
  }

  ScalarProgram& product_program() {
    differentiate_again();
    return for_product ? *for_product : for_product.emplace(work.graph, joined(point, v), product);
  }

  BatchProgram& hessian_program() {
    return for_hessian ? *for_hessian : for_hessian.emplace(work.graph, point, v, product);
  }

  ConstSpan unit_vector(std::size_t axis) const { return {&impulse[point.size() - axis], point.size()}; }

  static constexpr std::size_t most_for_single_products = 4;

  formula::Workspace work;
  std::vector<Id> point;
  std::vector<Id> gradient;
  std::vector<Id> v, product;
  ScalarProgram for_value;
  ScalarProgram for_gradient;
  std::optional<ScalarProgram> for_product;
  std::optional<BatchProgram> for_hessian;  ///< Its rows are the products with all unit vectors.
  Vector impulse;                           ///< A one amid zeros: each window on it is a unit vector.
};

Evaluator::Evaluator(const Formula& formula, const std::vector<std::string>& names)
    : programs_(std::make_unique<Programs>(formula, names)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

double Evaluator::value(ConstSpan x) {
  programs_->for_value.run(x);
  return programs_->for_value.output(0);
}

double Evaluator::value_and_gradient(ConstSpan x, Span gradient) {
  ScalarProgram& program = programs_->for_gradient;
  program.run(x);
  for (std::size_t i = 0; i < x.size(); ++i) gradient[i] = program.output(i);
  return program.output(x.size());
}

void Evaluator::hessian_product(ConstSpan x, ConstSpan v, Span product) {
  ScalarProgram& program = programs_->product_program();
  program.run(x, v);
  for (std::size_t i = 0; i < x.size(); ++i) product[i] = program.output(i);
}

void Evaluator::hessian(ConstSpan x, Matrix& hessian) {
  programs_->differentiate_again();
  if (x.size() > Programs::most_for_single_products) {
    BatchProgram& program = programs_->hessian_program();
    program.set_scalars(x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      program.set_column(i, programs_->unit_vector(i).data());
      program.set_output(i, hessian.row(i).data());
    }
    program.run(x.size());
  } else {
    for (std::size_t i = 0; i < x.size(); ++i) hessian_product(x, programs_->unit_vector(i), hessian.row(i));
  }
  // The two triangles differ by rounding.
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) hessian(j, i) = hessian(i, j);
  }
}

}  // namespace thalweg
