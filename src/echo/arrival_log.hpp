#pragma once
#include <array>
#include <cstddef>
#include <optional>

namespace thalweg::echo {

/// What the delays that were found one after another say. A single one may be chance, or a reflection.
class ArrivalLog {
 public:
  static constexpr std::size_t capacity = 32;

  struct Entry {
    double delay = 0;
    double time = 0;
  };

  /// The slope of the delay over time, in parts per million.
  struct Trend {
    double ppm = 0;
    double error = 0;  ///< About one standard error.
    /// How far the slope of either half is from it. After one jump in the delay, that is all of it.
    double unevenness = 0;
  };

  /// Both in ms: the delay, and the time at which it was found.
  void add(double delay, double time);

  std::optional<double> delay_ms() const { return delay_; }
  /// Of the latest delays of one echo, once there are enough. It is far coarser than a `DriftTracker`, but
  /// it needs no working filter.
  std::optional<Trend> trend() const { return trend_; }

 private:
  std::array<Entry, capacity> entries_{};  ///< The oldest first.
  std::size_t count_ = 0;                  ///< Since the echo last jumped.
  std::optional<double> delay_;
  std::optional<Trend> trend_;
};

}  // namespace thalweg::echo
