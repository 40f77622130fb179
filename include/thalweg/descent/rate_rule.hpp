#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <thalweg/descent/options.hpp>

namespace thalweg {

inline constexpr double default_momentum = 0.9;
/// Adam's epsilon, which keeps its divisor from zero.
inline constexpr double adam_floor = 1e-8;

/// A step rule that needs only a gradient and a rate, so it serves minibatches too. T is float or double.
template <class T>
class RateRule {
 public:
  virtual ~RateRule() = default;

  /// Moves x in place. Never allocates.
  void step(std::span<T> x, std::span<const T> gradient, double rate) {
    restart_if_uphill(gradient);
    begin_step(rate);
    move(x, gradient, 0);
  }

  /// A step in pieces: call this once, and then `move` for each slice of the parameters.
  virtual void begin_step(double rate) = 0;
  /// Moves the slice of the parameters that starts at `offset`. Different slices may move on different
  /// threads.
  virtual void move(std::span<T> x, std::span<const T> gradient, std::size_t offset) = 0;

  /// What the rule divides the slope of parameter i by. Its rate limit holds for the curvature so divided.
  virtual double divisor(std::size_t /*i*/) const { return 1; }

 private:
  /// Not part of a step in pieces: a minibatch's gradient is too noisy to tell uphill by.
  virtual void restart_if_uphill(std::span<const T> /*gradient*/) {}
};

/// The rule `gd`, `momentum`, `nesterov` or `adam` for `size` parameters, with the momentum and weight
/// decay of the options. Throws an Error for another name.
template <class T>
std::unique_ptr<RateRule<T>> make_rate_rule(std::string_view method, std::size_t size,
                                            const Options& options);

}  // namespace thalweg
