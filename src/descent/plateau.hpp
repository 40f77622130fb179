#pragma once
#include <algorithm>
#include <cmath>
#include <cstddef>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// Tells when a noisy loss has stopped falling.
class Plateau {
 public:
  /// It waits for at least `patience` steps.
  Plateau(double start_loss, std::size_t patience) : best_(start_loss), patience_(patience) {}

  /// Takes the loss after `step` steps. `negligible` is a gain too small to count however low the loss is.
  bool reached(double loss, std::size_t step, double negligible) {
    if (loss < best_ - relative_gain * std::abs(best_) - negligible) {
      best_ = loss;
      waiting_since_ = step;
    }
    return steps_left(step) == 0;
  }

  void wait_again(std::size_t step) { waiting_since_ = step; }

  /// A long run gains slowly, so it is given longer.
  std::size_t patience() const { return std::max(patience_, waiting_since_ / 10); }
  /// Until the plateau is reached, if the loss falls no more.
  std::size_t steps_left(std::size_t step) const {
    return patience() - std::min(patience(), step - waiting_since_);
  }

 private:
  static constexpr double relative_gain = 1e-3;

  double best_;
  std::size_t patience_;
  std::size_t waiting_since_ = 0;
};

}  // namespace thalweg
