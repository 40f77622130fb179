#include <thalweg/descent/line_search.hpp>

#include <algorithm>
#include <cmath>

// The bracketing and zoom of Nocedal and Wright, Numerical Optimization, algorithms 3.5 and 3.6, with the
// approximate conditions of Hager and Zhang (2005) where the loss is lost in rounding.
namespace thalweg {
namespace {

constexpr double decrease_share = 1e-4;
constexpr int most_trials = 40;
// At a kink the slope never gets small. After this many trials in a tight bracket, a slope that has turned
// upward will do.
constexpr int trials_before_weak_wolfe = 6;

struct Trial : LinePoint {
  double length = 0;

  bool finite() const { return std::isfinite(loss) && std::isfinite(slope); }
};

// Where the cubic through two trials is lowest, as a share of the way from `from` to `to`; NaN if nowhere.
double cubic_minimum(const Trial& from, const Trial& to, double noise) {
  const double width = to.length - from.length;
  double near = from.slope * width, far = to.slope * width, rise = to.loss - from.loss;
  if (std::abs(rise) <= noise) return far > near ? near / (near - far) : not_a_number;
  const double largest = std::max({std::abs(near), std::abs(far), std::abs(rise)});
  near /= largest, far /= largest, rise /= largest;
  const double square = 3 * rise - 2 * near - far, cube = near + far - 2 * rise;
  const double divisor = square + std::sqrt(square * square - 3 * cube * near);
  return divisor > 0 ? -near / divisor : not_a_number;
}

class Search {
 public:
  Search(LinePoint start, const LineSearchOptions& options) : start_(start), options_(options), low_{start} {}

  // Takes in a trial, and says whether it will do.
  bool accepts(const Trial& trial) {
    if (high_ && high_->length < 10 * low_.length) ++tight_trials_;
    const bool weak_will_do = tight_trials_ >= trials_before_weak_wolfe && trial.slope > 0;
    const double noise = options_.loss_noise;
    const bool fell = trial.loss <= start_.loss + decrease_share * trial.length * start_.slope + noise;
    if (!trial.finite() || !fell || trial.loss > low_.loss + noise) {
      high_ = trial;
      return weak_will_do && trial.finite() &&
             trial.loss < start_.loss - noise - (start_.loss - low_.loss) / 2;
    }
    if (std::abs(trial.slope) <= -options_.slope_share * start_.slope) return true;
    if (trial.slope * (trial.length - low_.length) > 0) high_ = low_;
    previous_ = low_;
    low_ = trial;
    return weak_will_do && made_progress();
  }

  double next_length() { return high_ ? between() : beyond(); }

  bool exhausted() const { return high_ && std::abs(high_->length - low_.length) <= 1e-9 * low_.length; }
  bool made_progress() const { return low_.loss < start_.loss - options_.loss_noise; }
  double lowest() const { return low_.length; }

 private:
  // The allowed growth itself grows, so that a first length that is wrong by many powers of ten costs few
  // trials.
  double beyond() {
    const double share = cubic_minimum(previous_, low_, options_.loss_noise);
    const double guess = previous_.length + share * (low_.length - previous_.length);
    growth_ *= 2;
    return share > 1 ? std::clamp(guess, 2 * low_.length, growth_ * low_.length) : growth_ * low_.length;
  }

  double between() {
    const Trial& high = *high_;
    if (low_.length > 0 && high.length > 100 * low_.length)
      return std::sqrt(low_.length) * std::sqrt(high.length);
    double share = high.finite() ? cubic_minimum(low_, high, options_.loss_noise) : not_a_number;
    if (low_.length > 0) {
      share = std::isnan(share) ? 0.5 : std::clamp(share, 0.1, 0.9);
    } else {
      // A cubic underrates a wall such as exp, so each further miss cuts harder.
      const double most = misses_ < 2 ? 0.5 : std::ldexp(1.0, -misses_);
      share = std::isnan(share) ? most / 2 : std::clamp(share, most / 100, misses_ == 0 ? 0.9 : most);
      ++misses_;
    }
    return low_.length + share * (high.length - low_.length);
  }

  LinePoint start_;
  const LineSearchOptions& options_;
  Trial low_;                  // The lowest trial so far; its slope points at `high_`.
  Trial previous_;             // What `low_` was before.
  std::optional<Trial> high_;  // The other end of the bracket, once there is one.
  double growth_ = 2;
  int misses_ = 0;
  int tight_trials_ = 0;
};

}  // namespace

std::optional<double> line_search(FunctionRef<LinePoint(double)> evaluate, LinePoint start,
                                  const LineSearchOptions& options) {
  if (!(start.slope < 0)) return {};
  Search search(start, options);
  double length = options.first_length;
  for (int count = 1;; ++count) {
    const Trial trial{evaluate(length), length};
    if (search.accepts(trial)) return length;
    const bool lost_in_rounding = std::abs(trial.loss - start.loss) <= options.loss_noise &&
                                  -start.slope * length <= options.loss_noise;
    const double next = search.next_length();
    if (count == most_trials || search.exhausted() || !(next < infinity) ||
        (lost_in_rounding && next < length && count >= 3)) {
      break;
    }
    length = next;
  }
  if (!search.made_progress()) return {};
  if (search.lowest() != length) evaluate(search.lowest());
  return search.lowest();
}

}  // namespace thalweg
