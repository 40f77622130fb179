#include "models/curve/search.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/levenberg_marquardt.hpp>

namespace thalweg::curve {
namespace {

constexpr std::size_t budget = 10'000;
constexpr std::size_t plain_steps = 10;
constexpr std::size_t steps_of_first_start = 2000;
constexpr std::size_t steps_of_other_start = 300;
constexpr std::size_t fewest_other_starts = 3;
constexpr std::size_t most_other_starts = 8;
constexpr int most_escapes = 12;
constexpr double damping_near_floor = 1e-9;
// Losses closer than this belong to the same floor.
constexpr double tie = 1e-9;
// A minimum that explains less of the variance than this is often one on noise, beside a far better one. In a
// long table a faint trend is real, so there it must also be worth fewer rows than this.
constexpr double least_r2 = 0.1;
constexpr double least_rows_explained = 1000;
// Such a minimum gives way only to one with at most this share of its loss.
constexpr double clear_gain = 0.8;

struct Attempt {
  std::unique_ptr<LevenbergMarquardt> stepper;
  Finding finding;

  // A bound can switch off a term, or merge it with another, that would be of use elsewhere.
  bool satisfies() const {
    return finding.ground == Ground::minimum &&
           (finding.exact || finding.undetermined.empty() || finding.at_bound.empty());
  }
  bool beats(const Attempt& other) const {
    const double margin = satisfies() && !other.satisfies() ? tie : -tie;
    return stepper->loss() < other.stepper->loss() * (1 + margin);
  }
};

class Searcher {
 public:
  Searcher(RowResiduals& problem, Starts& starts, const Options& options, Stopwatch clock)
      : problem_(problem),
        starts_(starts),
        options_(options),
        clock_(clock),
        best_{first_stepper()},
        descent_(*best_.stepper, options, budget, clock) {}

  Search run(ConstSpan head_start) {
    if (best_.stepper->finite()) {
      if (!head_start.empty()) jump_to(head_start);
      descend(best_, steps_of_first_start);
      const bool may_restart = may_go_on() && options_.method == "auto" && !has_one_floor();
      if (may_restart && (!best_.satisfies() || explains_little())) try_other_starts();
      if (best_.finding.ground != Ground::minimum && may_go_on()) descend(best_, SIZE_MAX);
    }
    descent_.hand_over(*best_.stepper);
    result_.run = descent_.finish();
    result_.finding = std::move(best_.finding);
    return std::move(result_);
  }

 private:
  std::unique_ptr<LevenbergMarquardt> first_stepper() const {
    problem_.allow_rough_slopes();
    return stepper_at(starts_.first());
  }

  std::unique_ptr<LevenbergMarquardt> stepper_at(ConstSpan point, const Indices& frozen = {},
                                                 bool project = false) const {
    Bounds bounds = options_.bounds;
    if (!frozen.empty()) {
      bounds.lower.resize(point.size(), -infinity);
      bounds.upper.resize(point.size(), infinity);
      for (const std::size_t j : frozen) bounds.lower[j] = bounds.upper[j] = point[j];
    }
    return std::make_unique<LevenbergMarquardt>(
        problem_, point, LevenbergMarquardtOptions{.project = project, .bounds = bounds});
  }

  void jump_to(ConstSpan point) {
    auto stepper = std::make_unique<LevenbergMarquardt>(
        problem_, point,
        LevenbergMarquardtOptions{.first_damping = damping_near_floor, .bounds = options_.bounds});
    if (stepper->finite() && stepper->loss() < best_.stepper->loss()) best_.stepper = std::move(stepper);
  }

  bool may_go_on() const { return descent_.stopped_by() == StoppedBy::automatic && !descent_.budget_spent(); }

  // A function that only seems linear may have a branch on which its idle parameters would act.
  bool has_one_floor() const {
    return problem_.is_linear() || (problem_.seems_linear() && best_.finding.idle.empty());
  }

  bool explains_little() const {
    const double variance = problem_.variance();
    const double least = std::min(least_r2, least_rows_explained / static_cast<double>(problem_.rows()));
    return variance > 0 && best_.stepper->loss() > (1 - least) * variance;
  }

  // Plain steps keep nearer to the start, so they go first. If they crawl, projection takes over.
  void take_steps(Attempt& attempt, const Indices& frozen, std::size_t& steps_left) {
    descent_.hand_over(*attempt.stepper);
    for (std::size_t taken = 1; steps_left > 0 && descent_.step(); ++taken) {
      --steps_left;
      if (taken != plain_steps || std::ranges::count(problem_.linear, 1) == 0) continue;
      attempt.stepper = stepper_at(attempt.stepper->point(), frozen, true);
      descent_.hand_over(*attempt.stepper);
    }
  }

  void descend(Attempt& attempt, std::size_t steps) {
    Indices frozen;
    for (int escapes = 0;; ++escapes) {
      take_steps(attempt, frozen, steps);
      if (problem_.end_rough_slopes()) {
        attempt.stepper->problem_changed();
        take_steps(attempt, frozen, steps);
      }
      attempt.finding = check_fit(problem_, attempt.stepper->point(), options_.bounds, starts_);
      const Finding& found = attempt.finding;
      if (found.ground == Ground::minimum || steps == 0 || escapes == most_escapes || !may_go_on()) return;
      const bool leads_on = !found.lower_point.empty();
      const bool sees_anew = !leads_on && (problem_.discover_rounding(attempt.stepper->point()) ||
                                           (found.ground == Ground::indistinct && problem_.sharpen_rank()));
      if (!leads_on && !sees_anew && found.cornered == frozen) return;
      frozen = sees_anew || found.ground == Ground::crease ? Indices() : found.cornered;
      attempt.stepper = stepper_at(leads_on ? found.lower_point : attempt.stepper->point(), frozen);
    }
  }

  void try_other_starts() {
    const auto give_up = [&] {
      return clock_.seconds() >= options_.stop.seconds.value_or(infinity) ||
             (options_.interrupted && options_.interrupted());
    };
    const double goal = best_.satisfies() ? clear_gain * best_.stepper->loss() : infinity;
    for (const Vector& start : starts_.best(most_other_starts, give_up)) {
      if (!may_go_on() || (best_.satisfies() && result_.other_starts >= fewest_other_starts)) return;
      problem_.allow_rough_slopes();
      Attempt attempt{stepper_at(start)};
      if (!attempt.stepper->finite()) continue;
      ++result_.other_starts;
      descend(attempt, steps_of_other_start);
      if (!attempt.beats(best_) || attempt.stepper->loss() > goal) continue;
      best_ = std::move(attempt);
      result_.moved_start = true;
    }
  }

  RowResiduals& problem_;
  Starts& starts_;
  const Options& options_;
  Stopwatch clock_;
  Attempt best_;
  Descent descent_;
  Search result_;
};

}  // namespace

Search search(RowResiduals& problem, Starts& starts, ConstSpan head_start, const Options& options,
              Stopwatch clock) {
  return Searcher(problem, starts, options, clock).run(head_start);
}

}  // namespace thalweg::curve
