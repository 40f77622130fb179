#include <thalweg/minimize/minimize.hpp>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/methods.hpp>

#include "diagnosis/audit.hpp"
#include "diagnosis/check.hpp"
#include "diagnosis/finding_words.hpp"
#include "minimize/choice.hpp"
#include "minimize/verdict.hpp"

namespace thalweg {
namespace {

// How often a descent goes on from a lower point that a check has found.
constexpr std::size_t most_restarts = 40;
constexpr std::size_t most_steps_on_a_quadratic = 5;

struct OutOfTime {};

class Minimization {
 public:
  Minimization(const Objective& objective, ConstSpan start, const Options& options)
      : options_(options),
        method_(method_of(options)),
        sampler_(objective, options.bounds, start, options.seed) {}

  Result run() {
    if (!sampler_.start().finite()) return invalid_start();
    fault_ = find_noise(sampler_);
    if (!fault_) fault_ = find_wrong_gradient(sampler_, sampler_.start(), options_.names);
    const bool by_rate =
        method_.takes_rate || method_.name == "adaptive" || (method_.name == "auto" && !sampler_.has_loss());
    return by_rate ? follow_rate() : search();
  }

 private:
  Result invalid_start() {
    const Sample& start = sampler_.start();
    Result result{{.outcome = Outcome::invalid_start,
                   .message = invalid_start_words(start, options_.names),
                   .method = std::string(method_.name),
                   .parameters = start.x,
                   .evaluations = sampler_.evaluations(),
                   .start_loss = start.loss,
                   .loss = start.loss,
                   .seconds = clock_.seconds()}};
    result.diagnosis = {.loss = start.loss, .gradient = start.gradient, .message = result.message};
    if (options_.record_path) result.path = {start.x}, result.losses = {start.loss};
    return result;
  }

  // The textbook loop: a check only says whether to stop, and never moves the point.
  Result follow_rate() {
    Options tuned = options_;
    tuned.method = method_.takes_rate ? method_.name : "adaptive";
    const bool guarded = method_.takes_rate && !tuned.rate && choose_rate(sampler_, tuned);
    choice_ = {method_of(tuned).name,
               guarded ? std::make_unique<RateStepper>(sampler_, sampler_.start(), tuned, *tuned.rate, true)
                       : make_stepper(sampler_, sampler_.start(), tuned)};
    const auto& stepper = static_cast<const RateStepper&>(*choice_.stepper);
    Descent descent(*choice_.stepper, tuned, Descent::default_budget, clock_);
    bool arrived = false;
    do {
      descent.run();
      look(descent);
      arrived = finding_ && is_at_minimum(sampler_, stepper.here().x, *finding_);
    } while (!arrived && has_settled(descent) && !stepper.at_rest());

    return finish(descent, tuned, &stepper);
  }

  // A check polishes the point, or shows the way on, as it does from a saddle.
  Result search() {
    choice_ = searcher(sampler_.start(), false);
    Descent descent(*choice_.stepper, options_, Descent::default_budget, clock_);
    std::size_t restarts = 0, saddles = 0;
    while (true) {
      while (descent.step()) {
        if (descent.steps() < choice_.patience || !think_again(sampler_, choice_, descent.steps())) continue;
        if (finding_) choice_.stepper->insist();
        descent.hand_over(*choice_.stepper);
      }
      // At the level of rounding a search may drift up from the point that the last check found.
      if (finding_ && has_settled(descent) && choice_.stepper->loss() > finding_->best.loss)
        move_to_best(descent);
      look(descent);
      if (!finding_ || !has_settled(descent) || fault_) break;
      if (!move_to_best(descent) || finding_->kind != Finding::Kind::lower) break;
      // Each parameter may have a saddle of its own to leave.
      const bool left_a_saddle =
          finding_->saddle && ++saddles <= std::min(finding_->best.size(), Sampler::most_measured);
      if (!left_a_saddle && restarts++ == most_restarts) break;
      sampler_.sharpen_differences();
      if (!sampler_.has_gradient()) sampler_.evaluate(finding_->best);
      choice_ = searcher(finding_->best, true);
      choice_.stepper->insist();
      descent.hand_over(*choice_.stepper);
    }
    return finish(descent, options_, nullptr);
  }

  // Returns false if a stopping rule holds first.
  bool move_to_best(Descent& descent) {
    if (finding_->best.x == choice_.stepper->here().x) return true;
    choice_.stepper->jump_to(finding_->best);
    return descent.step();
  }

  Choice searcher(const Sample& from, bool in_trouble) {
    if (method_.name == "auto") return automatic_stepper(sampler_, from, in_trouble);
    return {method_.name, make_stepper(sampler_, from, options_)};
  }

  static bool has_settled(const Descent& descent) {
    return descent.stopped_by() == StoppedBy::automatic && descent.last_move() != Move::overflowed &&
           !descent.budget_spent();
  }

  // After a time limit or an interruption, measuring may add only a tenth to the wait.
  bool hurried(const Descent& descent) const {
    if (descent.stopped_by() != StoppedBy::time && descent.stopped_by() != StoppedBy::interrupt) return false;
    const std::size_t needed = 2 * std::min(sampler_.start().size(), Sampler::most_measured) + 20;
    const double share =
        static_cast<double>(needed) /
        static_cast<double>(sampler_.has_gradient() ? sampler_.evaluations() : descent.steps() + 1);
    return options_.ranks->any(share > 0.1 && share * clock_.seconds() > 0.1);
  }

  // The same holds for a check that is under way, or that costs more than was foreseen.
  void give_up_if_late() {
    const double now = clock_.seconds();
    if (give_up_at_ == infinity &&
        (now >= options_.stop.seconds.value_or(infinity) || (options_.interrupted && options_.interrupted())))
      give_up_at_ = now + 0.1 * std::max(now, 1.0);
    if (options_.ranks->any(now > give_up_at_)) throw OutOfTime{};
  }

  void look(Descent& descent) {
    finding_.reset();
    hurried_ = hurried(descent);
    if (hurried_ || fault_) return;
    if (options_.stop.seconds || options_.interrupted) sampler_.set_watch([this] { give_up_if_late(); });
    try {
      check_the_point(descent);
    } catch (const OutOfTime&) {
      finding_.reset();
      hurried_ = true;
    }
    sampler_.set_watch({});
    // This makes no move, but notes the rule that now holds.
    if (hurried_ && descent.stopped_by() == StoppedBy::automatic) descent.step();
  }

  void check_the_point(const Descent& descent) {
    const Sample& point = choice_.stepper->here();
    const bool cut_short = descent.stopped_by() != StoppedBy::automatic;
    if (cut_short && is_plainly_far(sampler_, point)) return;
    if (descent.steps() > most_steps_on_a_quadratic) choice_.learnt.hessian.reset();
    finding_ = check(sampler_, point, std::exchange(choice_.learnt, {}));
    if (!cut_short || finding_->kind == Finding::Kind::minimum)
      fault_ = find_wrong_gradient(sampler_, point, options_.names);
  }

  Result finish(Descent& descent, const Options& options, const RateStepper* rate_stepper) {
    const bool overflowed = descent.last_move() == Move::overflowed;
    Result result{descent.finish()};
    result.method = choice_.method;
    pass_verdict({sampler_, options, result, choice_.stepper->here(), rate_stepper, options_.rate.has_value(),
                  overflowed, hurried_, std::move(finding_), std::move(fault_)},
                 result);
    result.evaluations = sampler_.evaluations();
    result.seconds = clock_.seconds();
    return result;
  }

  Stopwatch clock_;
  const Options& options_;
  const Method& method_;
  Sampler sampler_;
  Choice choice_;
  std::optional<Finding> finding_;
  std::optional<std::string> fault_;
  bool hurried_ = false;
  double give_up_at_ = infinity;  ///< In seconds on the clock.
};

}  // namespace

Result minimize(const Objective& objective, ConstSpan start, const Options& options) {
  const ThreadLimit threads(options.threads);
  if (!options.names.empty() && options.names.size() != start.size()) {
    throw Error("The start has " + counted(start.size(), "parameter") + ", but the options have " +
                counted(options.names.size(), "name") + ".");
  }
  options.bounds.validate(start.size(), options.names);
  return Minimization(objective, start, options).run();
}

}  // namespace thalweg
