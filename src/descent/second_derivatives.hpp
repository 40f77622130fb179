#pragma once
#include <thalweg/base/matrix.hpp>

#include "descent/sampler.hpp"

namespace thalweg {

/// The Hessian, from the objective where it gives one and else by differences of gradients. A parameter
/// that a bound holds counts as fixed: its row and column are zero.
class SecondDerivatives {
 public:
  explicit SecondDerivatives(Sampler& sampler);

  /// The relative error of what it measures.
  double accuracy() const;

  /// out <- H v. Differences move no parameter by more than a small share of its entry in `sizes`.
  /// `central` ones cost two gradients, and are far more accurate.
  void product(const Sample& at, ConstSpan sizes, ConstSpan v, Span out, bool central = false);

  /// Returns by how much the two triangles disagreed before they were averaged, relative to the diagonal:
  /// infinity if an entry is not finite.
  double measure(const Sample& at, ConstSpan sizes, Matrix& hessian);

  /// Whether `measure` is the better way at this size, against products alone.
  bool affordable() const;

 private:
  bool fits(const Sample& at, double length) const;

  Sampler& sampler_;
  Vector direction_;
  Vector x_;
  Vector gradient_;
  Vector axis_;
};

/// `Sampler::size` of each parameter.
Vector sizes_at(const Sampler& sampler, ConstSpan x);

/// `Sampler::span` of each parameter.
Vector spans_at(const Sampler& sampler, ConstSpan x);

/// The largest |move| / size.
double relative_length(ConstSpan move, ConstSpan sizes);

}  // namespace thalweg
