#pragma once
#include <cmath>
#include <vector>

#include <thalweg/descent/rate_rule.hpp>

#include "descent/rules/update_kernel.hpp"

namespace thalweg {

/// Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and Hutter, 2019). At step k:
///   m <- b1 m + (1 - b1) g,   v <- b2 v + (1 - b2) g²,   with b1 the momentum and b2 = 0.999,
///   x <- (1 - rate * decay) x - rate * m / (1 - b1^k) / (sqrt(v / (1 - b2^k)) + 1e-8).
template <class T>
class Adam final : public RateRule<T> {
 public:
  Adam(std::size_t size, const Options& options)
      : weight_decay_(options.weight_decay),
        step_{.momentum = options.momentum.value_or(default_momentum)},
        mean_(size),
        mean_square_(size) {}

  void begin_step(double rate) override {
    mean_bias_ *= step_.momentum;
    square_bias_ *= adam_square_memory;
    const double correction = std::sqrt(1 - square_bias_);
    step_.rate = rate * correction / (1 - mean_bias_);
    step_.floor = adam_floor * correction;
    step_.shrink = 1 - rate * weight_decay_;
  }
  void move(std::span<T> x, std::span<const T> gradient, std::size_t offset) override {
    update_kernels<T>().adam(step_, x, gradient.data(), mean_.data() + offset, mean_square_.data() + offset);
  }
  double divisor(std::size_t i) const override {
    return square_bias_ == 1 ? 1 : std::sqrt(mean_square_[i] / (1 - square_bias_)) + adam_floor;
  }

 private:
  double weight_decay_;
  Update step_;
  double mean_bias_ = 1;
  double square_bias_ = 1;
  std::vector<T> mean_;
  std::vector<T> mean_square_;
};

}  // namespace thalweg
