#pragma once
#include <cstddef>
#include <vector>

#include "least_squares/system.hpp"

namespace thalweg::least_squares {

/// What a run takes with a sound factor.
inline constexpr double passes_with_factor = 4;

/// L Lᵀ = D⁻¹(AᵀA + λ²)D⁻¹, as a preconditioner. Only the band is kept; a dense matrix is one whole band.
/// A pivot that all but vanishes is replaced by 1, which leaves one direction for the iteration to deal with
/// (Avron, Ng and Toledo, 2009).
class BandCholesky {
 public:
  /// Infinite where it cannot be had or would take too much memory.
  static double work(const System& system);

  /// Unless it may `replace` pivots, it can give up at the first such one, and is then of no use.
  BandCholesky(System& system, bool replace);

  /// v <- L⁻¹ v
  void forward(Span v) const;
  /// v <- L⁻ᵀ v
  void backward(Span v) const;

  std::size_t replaced_pivots() const { return replaced_; }
  /// An estimate of ‖L⁻¹‖ or, with `scales` on the diagonal of S, of ‖L⁻¹S‖.
  double inverse_norm(ConstSpan scales, Random& random) const;
  /// An estimate of ‖DL‖, which is ‖A‖ with the damping; 0 if that would cost much.
  double norm(const Vector& lengths, Random& random) const;

 private:
  void scale_to_unit_columns(const Vector& lengths);
  void mend(double& pivot);
  void factor_by_rows();
  /// Row i of L from its first entry that is not zero, without the diagonal.
  ConstSpan row(std::size_t i) const { return {&lower_(i, firsts_[i]), i - firsts_[i]}; }

  std::size_t width_;
  Vector storage_;
  MatrixView<double> lower_;
  Vector reciprocals_;  ///< Of the diagonal.
  std::vector<std::size_t> firsts_;
  std::size_t replaced_ = 0;
};

}  // namespace thalweg::least_squares
