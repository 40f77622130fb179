#pragma once
#include <cmath>
#include <optional>

#include "echo/layout.hpp"

namespace thalweg::echo {

/// What the delays that were found one after another say, for a report. A single one may be chance.
class ArrivalLog {
 public:
  /// Both in ms: the delay, and the time at which it was found.
  void add(double delay, double time) {
    if (std::abs(delay - run_.last_delay) > same_echo_ms) run_ = {};
    run_.last_delay = delay;
    const double weight = 1 / ++run_.count;
    const double later = time - run_.mean_time, longer = delay - run_.mean_delay;
    follow(run_.mean_time, time, weight);
    follow(run_.mean_delay, delay, weight);
    run_.time_by_time += (1 - weight) * later * later;
    run_.time_by_delay += (1 - weight) * later * longer;
    run_.delay_by_delay += (1 - weight) * longer * longer;

    if (run_.count >= 4) delay_ = delay;
    const double slope = run_.time_by_delay / (run_.time_by_time + tiny_power);
    if (run_.count >= 6 && slope * run_.time_by_delay > 0.8 * run_.delay_by_delay) drift_ = 1e6 * slope;
  }

  std::optional<double> delay_ms() const { return delay_; }
  /// Where the delays lay close to a sloping line.
  std::optional<double> drift_ppm() const { return drift_; }

 private:
  static constexpr double same_echo_ms = 25;

  /// The sums of a least-squares line through the delays of one echo.
  struct Run {
    double last_delay = 0;
    double count = 0;
    double mean_time = 0;
    double mean_delay = 0;
    double time_by_time = 0;
    double time_by_delay = 0;
    double delay_by_delay = 0;
  };

  Run run_;
  std::optional<double> delay_;
  std::optional<double> drift_;
};

}  // namespace thalweg::echo
