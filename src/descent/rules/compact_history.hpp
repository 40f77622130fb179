#pragma once
#include <array>
#include <memory>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/matrix.hpp>
#include <thalweg/descent/lbfgs_memory.hpp>

namespace thalweg {

/// The history of L-BFGS in the compact form (Byrd, Nocedal and Schnabel, 1994). A step makes two passes
/// over it, block by block and on all threads: one for the inner products, and one to add up the direction.
class CompactHistory {
 public:
  static constexpr std::size_t most_pairs = LbfgsMemory::default_pairs;
  /// Called for the block of parameters that starts at `first`, from any thread.
  using Block = FunctionRef<void(std::size_t first, Span block)>;

  CompactHistory(std::size_t size, std::size_t pairs);

  bool empty() const { return count_ == 0; }

  /// Takes in the newest move, the change of the gradient over it, and the gradient at its end.
  void remember(FunctionRef<void(std::size_t first, Span move, Span change, Span gradient)> fill);

  /// direction <- -H g, for the gradient that `remember` last saw, which `gradient` gives again.
  /// Each finished block is handed to `finish`.
  void combine(Span direction, Block gradient, Block finish);

 private:
  using PerPair = std::array<double, most_pairs>;

  std::size_t slot(std::size_t age) const { return (next_ + pairs_ - 1 - age) % pairs_; }
  double* rows_of(std::size_t block) const;
  template <class Body>
  void for_blocks(const Body& body);

  std::size_t size_;
  std::size_t pairs_;
  std::size_t parts_;
  // For each block of parameters in turn: s and y of slot 0, s and y of slot 1, ...
  std::unique_ptr<double[], void (*)(void*)> history_;
  Matrix sums_;
  std::array<PerPair, most_pairs> s_dot_y_{};  ///< [i][j] is known where i is no newer than j.
  std::array<PerPair, most_pairs> y_dot_y_{};
  PerPair s_dot_g_{};
  PerPair y_dot_g_{};
  std::size_t next_ = 0;
  std::size_t count_ = 0;
  std::size_t written_ = 0;
};

}  // namespace thalweg
