#pragma once
#include "descent/sampler.hpp"

namespace thalweg {

/// How far rounding alone moves the loss, as measured at a point.
class Rounding {
 public:
  /// `curvatures` are the Hessian's diagonal, or a guess at it.
  Rounding(Sampler& sampler, const Sample& point, ConstSpan sizes, Vector curvatures);

  double noise() const { return noise_; }
  /// At some other place, where the loss is about this.
  double noise_at(ConstSpan x, double loss) const;
  /// The sizes, made small for a parameter that is at or near zero, where rounding is finer.
  ConstSpan fine_sizes() const { return fine_sizes_; }

 private:
  double shake_at(ConstSpan x) const;

  const Sampler& sampler_;
  Vector fine_sizes_;
  Vector curvatures_;
  double noise_ = 0;
};

}  // namespace thalweg
