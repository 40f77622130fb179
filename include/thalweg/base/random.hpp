#pragma once
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace thalweg {

/// SplitMix64 (Steele, Lea and Flood, 2014). Unlike the distributions of <random>, it gives the same
/// numbers under every standard library, and seeding it costs nothing.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed) : state_(seed) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }

  result_type operator()() {
    result_type bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * 0x1p-53 * static_cast<double>((*this)() >> 11);
  }

  /// In [0, count).
  std::size_t below(std::size_t count) { return (*this)() % count; }

  /// Mean 0 and variance 1, by the Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t state_;
};

}  // namespace thalweg
