#pragma once
#include <cstddef>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/matrix.hpp>

namespace thalweg {

/// The last few moves s and the changes y of the gradient over them, applied as an inverse Hessian by
/// the two-loop recursion (Nocedal, 1980). Allocates only when it is built.
class LbfgsMemory {
 public:
  static constexpr std::size_t default_pairs = 10;

  explicit LbfgsMemory(std::size_t size, std::size_t pairs = default_pairs);

  /// Keeps the pair, unless the loss did not curve up along the move. Returns whether it was kept.
  bool remember(ConstSpan move, ConstSpan gradient_change);
  void clear() { count_ = 0; }
  bool empty() const { return count_ == 0; }

  /// v <- H v, where H starts from the identity times s·y / y·y of the newest pair.
  void apply(Span v);
  /// v <- H v, where H starts from `precondition`, which applies a guess at the inverse Hessian in place.
  void apply(Span v, FunctionRef<void(Span)> precondition);

 private:
  Matrix moves_;
  Matrix changes_;
  Vector inverse_curvatures_;  ///< 1 / s·y
  Vector weights_;
  double newest_scale_ = 1;
  std::size_t next_ = 0;
  std::size_t count_ = 0;
};

}  // namespace thalweg
