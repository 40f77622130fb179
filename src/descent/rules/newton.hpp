#pragma once
#include "descent/sample_stepper.hpp"
#include "descent/second_derivatives.hpp"
#include "descent/truncated_cg.hpp"

namespace thalweg {

/// Newton's method in a trust region: p minimises g·p + p·Hp / 2 within ‖D p‖ ≤ radius, where D² is the
/// diagonal of H. The radius grows while the loss falls as foretold, and shrinks when it does not.
class Newton final : public SampleStepper {
 public:
  Newton(Sampler& sampler, const Sample& from);

 private:
  Move advance() override;
  void measure();
  void bend(ConstSpan v, Span out);
  double gain_of_trial();

  SecondDerivatives second_;
  TruncatedCg solver_;
  Matrix hessian_;  ///< Empty where only products are affordable.
  Vector sizes_;
  Vector weights_;  ///< D
  Vector reach_;    ///< A move as long as the radius, which carries it over when D changes.
  Vector move_;
  Vector bent_;
  Vector slopes_;
  std::size_t steps_ = 0;
  bool done_ = false;
};

}  // namespace thalweg
