#include <thalweg/least_squares/solve.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/checked_options.hpp"
#include "least_squares/course.hpp"
#include "least_squares/direct.hpp"
#include "least_squares/steepest.hpp"
#include "least_squares/strategy.hpp"
#include "least_squares/verdict.hpp"

namespace thalweg {
namespace least_squares {
namespace {

constexpr double most_check_work = 4e10;
constexpr std::size_t least_check_budget = 1000;

bool sets_a_rate(const Options& options) {
  return options.rate || options.momentum || options.schedule != Schedule::constant ||
         options.weight_decay > 0;
}

Objective objective_of(System& system, Residual& work) {
  const auto write_gradient = [&](Span gradient) {
    copy(gradient, work.gradient());
    scale(gradient, system.gradient_factor() * work.unit);
  };
  const auto loss_and_gradient = [&, write_gradient](ConstSpan x, Span gradient) {
    system.residual(work, x);
    write_gradient(gradient);
    return system.loss(work.norm);
  };
  const auto hessian_product = [&, write_gradient](ConstSpan, ConstSpan v, Span product) {
    system.image(work, v);
    write_gradient(product);
  };
  return {.loss_and_gradient = loss_and_gradient,
          .hessian_product = hessian_product,
          .exact = true,
          .quadratic = true};
}

Result descend_by_gradient(System& system, const SolveOptions& options, Stopwatch clock) {
  Vector start = options.start.empty() ? Vector(system.columns()) : options.start;
  if (options.descent.method == "gd" && !sets_a_rate(options.descent)) {
    Steepest stepper(system, std::move(start));
    Descent descent(stepper, options.descent, Descent::default_budget, clock);
    descent.run();
    Result result{descent.finish()};
    result.method = "gd";
    return result;
  }
  Residual work;
  Result result = minimize(objective_of(system, work), start, options.descent);
  if (result.outcome == Outcome::converged)
    result.message = fmt::format("The loss stopped falling after {}.", counted(result.steps, "step"));
  return result;
}

// The gradient methods, and runs that a rule cut short, know nothing of their error, so `auto` measures it.
class Referee {
 public:
  Referee(System& system, const SolveOptions& options, Stopwatch clock)
      : system_(system),
        options_{.descent = side_options(options.descent), .l2 = options.l2, .factor = options.factor},
        clock_(clock) {}

  Finding judge(const Solution& solution, const Residual& residual) {
    const bool cut_short = solution.stopped_by != StoppedBy::automatic;
    const bool cheap = system_.survey().pass_work * least_check_budget <= 1e8;
    if (solution.stopped_by == StoppedBy::time || solution.stopped_by == StoppedBy::interrupt) return {};
    if (cut_short && !cheap && system_.visible_error(residual, solution.parameters) > error_limit) return {};
    budget_ = std::max(least_check_budget, solution.steps);
    const Attempt reference = solve_system(system_, options_, budget_, clock_);
    Finding found = reference.finding;
    if (!found.converged()) return {.spectrum = found.spectrum};
    found.error = std::max(found.error, system_.distance(solution.parameters, reference.run.parameters));
    if (found.converged()) return found;
    found.kind = Finding::Kind::unfinished;
    found.advice = "The default method reaches the solution.";
    return found;
  }

  // A gradient method keeps whatever its start had in the null space, which leaves it a minimum all the same.
  Finding judge_on_a_floor(const LinearMap& matrix, const Solution& solution, Residual residual,
                           Finding found) {
    if (options_.l2 > 0 || !std::isfinite(found.error) || found.rank == system_.columns()) return found;
    if (!(system_.visible_error(residual, solution.parameters) <= error_limit)) return found;
    scale(residual.rows, residual.unit);
    System rest(matrix, residual.rows, options_);
    const Attempt correction = solve_system(rest, options_, budget_, clock_);
    const Vector& move = correction.run.parameters;
    const double error = system_.relative_error(norm(move), system_.scaled_norm(move), solution.parameters);
    if (correction.finding.kind != Finding::Kind::judged || error > error_limit) return found;
    return {.kind = Finding::Kind::judged,
            .error = error,
            .spectrum = found.spectrum,
            .rank = found.rank,
            .shortest = false};
  }

 private:
  System& system_;
  SolveOptions options_;
  Stopwatch clock_;
  std::size_t budget_ = 0;
};

void compare_with_qr(Solution& solution, const Finding& found, System& system, std::uint64_t seed) {
  if (!(qr_work(system) <= most_check_work)) {
    solution.message += " The system is too large to compare with QR.";
    return;
  }
  const Direct direct = solve_by_qr(system, system.side_as_column(), seed);
  const bool reliable = direct.finding(0).converged();
  solution.qr_difference = system.distance(solution.parameters, direct.x.row(0));
  solution.message += fmt::format(" It differs from the answer of QR by {} of its size.",
                                  rounded(*solution.qr_difference, 1));
  if (solution.outcome == Outcome::converged && found.shortest && reliable &&
      *solution.qr_difference > 10 * error_limit) {
    solution.outcome = Outcome::stalled;
    solution.message = fmt::format("Stalled: the check against QR shows a relative error of {} in x.",
                                   rounded(*solution.qr_difference, 1));
  }
}

Finding solve_and_judge(Solution& solution, const LinearMap& matrix, System& system,
                        const SolveOptions& options, Stopwatch clock) {
  const std::string method = chosen_method(options.descent);
  const bool krylov = method == "auto" || method == "cg" || method == "lsmr";
  Finding found;
  if (krylov) {
    Attempt attempt = solve_system(system, options, Descent::default_budget, clock);
    static_cast<Run&>(solution) = std::move(attempt.run);
    solution.residual_norm = attempt.residual_norm;
    found = std::move(attempt.finding);
    found.advice = method == "auto" ? "Allow more steps, or damp the system with l2."
                                    : "The default method preconditions.";
    if (found.kind == Finding::Kind::judged || solution.stopped_by == StoppedBy::automatic) return found;
  } else {
    static_cast<Result&>(solution) = descend_by_gradient(system, options, clock);
  }
  Residual residual;
  system.residual(residual, solution.parameters);
  solution.residual_norm = residual.row_norm;
  Referee referee(system, options, clock);
  Finding judged = referee.judge(solution, residual);
  if (judged.spectrum.largest == 0) judged.spectrum = found.spectrum;
  return krylov || judged.converged()
             ? judged
             : referee.judge_on_a_floor(matrix, solution, std::move(residual), judged);
}

}  // namespace

void check_options(const Options& options) {
  validate(options);
  if (!options.bounds.empty()) throw Error("A linear system takes no bounds.");
  const std::string method = chosen_method(options);
  if (method == "lsmr") {
    if (!sets_a_rate(options)) return;
    throw Error(
        "The method lsmr finds its own steps, and takes no rate, momentum, schedule or weight decay.");
  }
  if (std::ranges::find(methods(), method, &Method::name) == methods().end()) {
    const std::vector<std::string> known = solve_method_names();
    throw Error(fmt::format("There is no method '{}' for a linear system. Choose from {}.{}", method,
                            listed(known, known.size()), suggestion(method, known)));
  }
  method_of(options);
}

}  // namespace least_squares

std::vector<std::string> solve_method_names() {
  std::vector<std::string> names = method_names();
  names.emplace_back("lsmr");
  return names;
}

Solution solve_least_squares(const LinearMap& matrix, ConstSpan b, const SolveOptions& options) {
  using namespace least_squares;
  const Stopwatch clock;
  const ThreadLimit threads(options.descent.threads);
  check_options(options.descent);
  System system(matrix, b, options);
  Solution solution;
  const Finding found = solve_and_judge(solution, matrix, system, options, clock);
  pronounce(solution, found, system);
  solution.evaluations = system.passes();
  solution.seconds = clock.seconds();
  if (options.check && solution.stopped_by != StoppedBy::interrupt)
    compare_with_qr(solution, found, system, options.descent.seed);
  return solution;
}

}  // namespace thalweg
