#include <thalweg/pde/solve.hpp>

#include <fmt/core.h>

#include <algorithm>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/methods.hpp>

#include "pde/inverse.hpp"
#include "pde/trainer.hpp"
#include "pde/verdict.hpp"

namespace thalweg::pde {
namespace {

constexpr std::size_t damped_budget = 5'000;
constexpr std::size_t first_order_budget = 20'000;

void check_options(const SolveOptions& options) {
  const Options& descent = options.descent;
  validate(descent);
  if (!(options.tolerance > 0 && options.tolerance < 1)) {
    throw Error(fmt::format("The tolerance must be above 0 and below 1, but it is {}.", options.tolerance));
  }
  if (!descent.bounds.empty()) throw Error("A differential equation takes no bounds.");
  if (descent.record_path) throw Error("The network changes its size, so no path can be recorded.");
  if (!is_damped(descent)) {
    method_of(descent);
  } else if (descent.rate || descent.momentum || descent.weight_decay != 0 ||
             descent.schedule != Schedule::constant) {
    throw Error("The method lm takes no rate, momentum, schedule or weight decay.");
  }
}

Solution solution_of(const System& system, const Weights& weights) {
  const Problem& problem = system.problem;
  Solution solution{{.unknowns = problem.unknowns, .domain = problem.domain, .constants = problem.constants},
                    weights.shape.widths,
                    weights.variables,
                    system.offsets,
                    weights.scales};
  solution.weights.resize(weights.shape.parameter_count());
  for (const Face& face : system.faces) solution.frame.conditions.push_back(face.source);
  return solution;
}

void describe(SolveResult& result, const System& system, const Candidate& best) {
  result.solution = solution_of(system, best.weights);
  result.parameters = parameters_in(system.problem, best.weights.variables);
  result.loss = best.loss;
  result.residual = best.survey.residual;
  result.misfit = best.survey.misfit;
  for (std::size_t index = 0; index < system.constraints.size(); ++index) {
    if (system.constraints[index].kind == Constraint::Kind::measurement) continue;
    const Finding& finding = best.survey.findings[index];
    const ConstSpan point = ConstSpan(finding.worst_point).first(system.problem.domain.size());
    result.residuals.push_back(
        {system.constraints[index].source.text, finding.relative(), {point.begin(), point.end()}});
  }
}

}  // namespace

SolveResult solve(const Problem& problem, const SolveOptions& options) {
  const Stopwatch clock;
  check_options(options);
  check_problem(problem);
  const ThreadLimit limit(options.descent.threads);
  System system(problem);
  const bool zero_solves = choose_scales(system);
  Trainer trainer(system, options);
  const bool damped = is_damped(options.descent);
  // A time limit takes the place of the budget.
  const std::size_t budget = options.descent.stop.seconds ? SIZE_MAX
                             : damped                     ? damped_budget
                                                          : first_order_budget;
  Descent descent(trainer, options.descent, budget, clock);
  Vector losses{trainer.loss()};
  while (descent.step()) losses.push_back(trainer.loss());

  const bool blew_up =
      trainer.rate() && (descent.last_move() == Move::overflowed || losses.back() > 1e3 * losses.front());
  SolveResult result;
  static_cast<Run&>(result) = descent.finish();
  result.method = damped ? "lm" : chosen_method(options.descent);
  result.losses = std::move(losses);
  if (const Sampler& sampler = trainer.sampler(); sampler.horizon() < 1) {
    const Coordinate& time = problem.domain[sampler.time_axis().value_or(0)];
    result.message += fmt::format(" Training had only reached {} = {}.", time.name,
                                  rounded(time.low + sampler.horizon() * time.length(), 6));
  }
  const Candidate& best = trainer.finish();
  describe(result, system, best);
  result.checked_steps = trainer.reviewed_steps();
  result.checked_residuals = trainer.reviewed_residuals();
  system.scales = best.weights.scales;
  const Evidence evidence{system,
                          best.survey,
                          options.tolerance,
                          zero_solves,
                          blew_up,
                          trainer.rate(),
                          misses_data(system, best.survey, result.solution),
                          redundant_parameters(system, best.weights, best.survey)};
  if (!is_solved(evidence) && result.outcome != Outcome::invalid_start)
    result.diagnosis = trainer.diagnosis();
  give_verdict(result, evidence);
  result.seconds = clock.seconds();
  return result;
}

}  // namespace thalweg::pde
