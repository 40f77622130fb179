#pragma once
#include <algorithm>
#include <cmath>
#include <optional>

namespace thalweg::echo {

/// What the delays that were found one after another say, for a report. A single one may be chance.
class ArrivalLog {
 public:
  /// Both in ms: the delay, and the time at which it was found.
  void add(double delay, double time) {
    if (run_.count == 0 || std::abs(delay - run_.last_delay) > same_echo_ms) {
      run_ = {.first_delay = delay, .first_time = time, .last_delay = delay};
    }
    ++run_.count;
    if (delay > run_.last_delay) ++run_.rises;
    if (delay < run_.last_delay) ++run_.falls;
    run_.last_delay = delay;
    if (run_.count >= 4) delay_ = delay;
    if (std::max(run_.rises, run_.falls) >= 4 + 3 * std::min(run_.rises, run_.falls)) {
      drift_ = 1e6 * (delay - run_.first_delay) / (time - run_.first_time);
    }
  }

  std::optional<double> delay_ms() const { return delay_; }
  /// Where the delay kept moving one way, which takes a drift too fast for the filter to follow.
  std::optional<double> drift_ppm() const { return drift_; }

 private:
  static constexpr double same_echo_ms = 25;

  struct Run {
    double first_delay = 0;
    double first_time = 0;
    double last_delay = 0;
    long count = 0;
    long rises = 0;
    long falls = 0;
  };

  Run run_;
  std::optional<double> delay_;
  std::optional<double> drift_;
};

}  // namespace thalweg::echo
