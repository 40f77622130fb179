#pragma once
#include "descent/search_stepper.hpp"

namespace thalweg {

/// Dense BFGS on the inverse Hessian H, self-scaled by t = max(1, s·y / y·Hy) (Al-Baali, 1998):
///   H <- t (I - s yᵀ / s·y) H (I - y sᵀ / s·y) + s sᵀ / s·y,   d = -H g.
class Bfgs final : public SearchStepper {
 public:
  static constexpr std::size_t most_parameters = 10'000;

  /// Starts from the identity, scaled by the first step.
  Bfgs(Sampler& sampler, const Sample& from) : Bfgs(sampler, from, Matrix(from.size(), from.size()), 0) {
    for (std::size_t i = 0; i < from.size(); ++i) inverse_(i, i) = 1;
    scaled_ = false;
  }
  /// Starts from a measured inverse Hessian, and tries `first_length` of its step first.
  Bfgs(Sampler& sampler, const Sample& from, Matrix inverse, double first_length)
      : SearchStepper(sampler, from),
        inverse_(std::move(inverse)),
        move_(from.size()),
        change_(from.size()),
        bent_(from.size()),
        length_(first_length) {}

 private:
  double aim() override {
    for (std::size_t i = 0; i < direction_.size(); ++i) direction_[i] = -dot(inverse_.row(i), here_.gradient);
    return length_;
  }

  void learn() override {
    last_pair(0, move_, change_);
    const double curvature = dot(move_, change_);
    if (!(curvature > 0)) return;
    // With y divided by s·y, nothing below overflows.
    for (double& part : change_) part /= curvature;
    multiply(bent_, inverse_, change_);
    const double expected = dot(change_, bent_), ratio = 1 / (expected * curvature);
    if (!std::isnormal(ratio) || ratio < 0) return;
    const double t = scaled_ ? std::max(1.0, ratio) : ratio;
    // H <- t H + s uᵀ + u sᵀ
    scale(bent_, -t);
    add_scaled(bent_, (t * expected + 1 / curvature) / 2, move_);
    for (std::size_t i = 0; i < move_.size(); ++i) {
      const Span row = inverse_.row(i);
      const double move = move_[i], bent = bent_[i];
      for (std::size_t j = 0; j < row.size(); ++j) row[j] = t * row[j] + (move * bent_[j] + bent * move_[j]);
    }
    scaled_ = true;
    length_ = 1;
  }

  Matrix inverse_;
  Vector move_;
  Vector change_;
  Vector bent_;
  double length_;
  bool scaled_ = true;
};

}  // namespace thalweg
