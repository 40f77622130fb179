#pragma once
#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg {

/// Minimises g·p + p·Hp / 2 by conjugate gradients within ‖p‖ ≤ radius (Steihaug, 1983).
class TruncatedCg {
 public:
  enum class End { solved, boundary, not_convex, budget };

  struct Limits {
    double radius = infinity;
    double residual_share = 1e-8;
    std::size_t products = 0;
  };

  explicit TruncatedCg(std::size_t size) : step_(size), residual_(size), direction_(size), bent_(size) {}

  /// Allocates nothing.
  End solve(FunctionRef<void(ConstSpan v, Span product)> hessian, ConstSpan gradient, const Limits& limits);

  ConstSpan step() const { return step_; }
  /// After `not_convex`: the direction that does not curve up.
  ConstSpan last_direction() const { return direction_; }

 private:
  End iterate(FunctionRef<void(ConstSpan, Span)> hessian, const Limits& limits);

  Vector step_;
  Vector residual_;
  Vector direction_;
  Vector bent_;
};

}  // namespace thalweg
