#include <optional>
#include <utility>

#include "formula/derivatives.hpp"
#include "formula/point_function.hpp"
#include "formula/program.hpp"
#include "formula/workspace.hpp"

namespace thalweg::formula {
namespace {

constexpr std::size_t most_for_single_products = 4;

class WholeFunction final : public PointFunction {
 public:
  WholeFunction(Graph graph, Id root, std::vector<Id> point)
      : graph_(std::move(graph)),
        point_(std::move(point)),
        gradient_(gradient_of(graph_, root, point_)),
        for_value_(graph_, point_, {&root, 1}),
        for_gradient_(graph_, point_, joined(gradient_, {&root, 1})) {}

  double value(ConstSpan x) override {
    for_value_.run(x);
    return for_value_.output(0);
  }

  double value_and_gradient(ConstSpan x, Span gradient) override {
    for_gradient_.run(x);
    for (std::size_t i = 0; i < x.size(); ++i) gradient[i] = for_gradient_.output(i);
    return for_gradient_.output(x.size());
  }

  void hessian_product(ConstSpan x, ConstSpan v, Span product) override {
    differentiate_again();
    if (!for_product_) for_product_.emplace(graph_, joined(point_, v_), product_);
    for_product_->run(x, v);
    for (std::size_t i = 0; i < x.size(); ++i) product[i] = for_product_->output(i);
  }

  void hessian(ConstSpan x, Matrix& hessian) override {
    if (x.size() <= most_for_single_products) return PointFunction::hessian(x, hessian);
    if (!for_hessian_) {
      differentiate_again();
      for_hessian_.emplace(graph_, point_, v_, product_);
      impulse_.resize(2 * x.size());
      impulse_[x.size()] = 1;
    }
    for_hessian_->set_scalars(x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      for_hessian_->set_column(i, &impulse_[x.size() - i]);
      for_hessian_->set_output(i, hessian.row(i).data());
    }
    for_hessian_->run(x.size());
  }

 private:
  // The Hessian times v is the rate at which the gradient changes along v.
  void differentiate_again() {
    if (!v_.empty()) return;
    v_ = graph_.inputs(point_.size());
    product_ = rates_of(graph_, gradient_, point_, v_);
  }

  Graph graph_;
  std::vector<Id> point_;
  std::vector<Id> gradient_;
  std::vector<Id> v_, product_;
  ScalarProgram for_value_;
  ScalarProgram for_gradient_;
  std::optional<ScalarProgram> for_product_;
  std::optional<BatchProgram> for_hessian_;  ///< Its rows are the products with all unit vectors.
  Vector impulse_;                           ///< A one amid zeros: each window on it is a unit vector.
};

}  // namespace

std::unique_ptr<PointFunction> whole_function(Graph graph, Id root, std::vector<Id> point) {
  return std::make_unique<WholeFunction>(std::move(graph), root, std::move(point));
}

}  // namespace thalweg::formula
