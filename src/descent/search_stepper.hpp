#pragma once
#include "descent/sample_stepper.hpp"

namespace thalweg {

/// A method that picks a direction and searches along it. With bounds, the line bends along the box.
class SearchStepper : public SampleStepper {
 public:
  SearchStepper(Sampler& sampler, const Sample& from, double slope_share = 0.9);

 protected:
  /// Fills `direction_`, and returns the length to try first: 0 if the method has no idea of it yet.
  virtual double aim() = 0;
  /// Sees the move that was just made, from `there_` to `here_`.
  virtual void learn() = 0;

  /// The last move, and the change of the gradient over it, without the parameters that a bound holds.
  void last_pair(std::size_t first, Span move, Span gradient_change) const;

  Vector direction_;

 private:
  Move advance() final;
  double cautious_length();
  double pole_before(double length);
  double slope_at(const Sample& sample) const;
  bool made_progress();

  double slope_share_;
  std::size_t parts_;
  mutable Vector partial_sums_;
  std::vector<char> may_cross_;
  double least_gradient_ = infinity;
  int idle_steps_ = 0;
  bool done_ = false;
};

}  // namespace thalweg
