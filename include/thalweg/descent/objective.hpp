#pragma once
#include <functional>

#include <thalweg/base/matrix.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg {

/// A loss and whichever of its derivatives are at hand. Give `loss_and_gradient`, or `loss`, `gradient`
/// or both. A loss alone goes by finite differences; a gradient alone serves the rules that take a rate.
/// The functions are called on the caller's thread, never outside the bounds, and may throw.
struct Objective {
  std::function<double(ConstSpan x, Span gradient)> loss_and_gradient;
  std::function<double(ConstSpan x)> loss;
  std::function<void(ConstSpan x, Span gradient)> gradient;
  /// Optional: the Hessian at x times v. Without it, differences of gradients serve.
  std::function<void(ConstSpan x, ConstSpan v, Span product)> hessian_product;
  /// Optional: the whole Hessian at x, where that is cheaper than a product for each parameter.
  std::function<void(ConstSpan x, Matrix& hessian)> hessian;

  /// The derivatives are right by construction and the loss is free of noise, so neither is checked.
  bool exact = false;
  /// The Hessian is the same everywhere.
  bool quadratic = false;
};

}  // namespace thalweg
