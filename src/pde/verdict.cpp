#include "pde/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "pde/contradictions.hpp"
#include "pde/inverse.hpp"

namespace thalweg::pde {
namespace {

// Where zero solves a problem nothing gives it a scale, so the network starts at about 0.1.
constexpr double collapsed_size = 1e-3;
constexpr double suspect_misfit = 0.2;

bool has_collapsed(const Evidence& evidence) {
  return evidence.zero_solves && max_abs(evidence.survey.magnitudes) < collapsed_size;
}

std::string where_it_is_worst(const Evidence& evidence) {
  const Problem& problem = evidence.system.problem;
  const std::size_t worst = evidence.survey.worst;
  std::string place;
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    const Coordinate& range = problem.domain[axis];
    const double step = std::pow(10, std::floor(std::log10(range.length())) - 3);
    const double value = std::round(evidence.survey.findings[worst].worst_point[axis] / step) * step;
    place += fmt::format("{}{} = {}", axis == 0 ? "" : ", ", range.name, rounded(value + 0.0, 12));
  }
  return fmt::format("in {} near {}", cited(evidence.system.constraints[worst].source.text), place);
}

struct ConditionCount {
  std::size_t needed = 0;
  std::size_t given = 0;
  std::string words;
};

// A rule of thumb: along each coordinate, a condition for each order of each unknown's derivatives.
std::vector<ConditionCount> count_conditions(const System& system) {
  const Problem& problem = system.problem;
  std::vector<ConditionCount> counts;
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    if (problem.domain[axis].periodic) continue;
    std::vector<std::size_t> orders(problem.unknowns.size());
    ConditionCount& count = counts.emplace_back();
    count.given = std::ranges::count(system.faces, axis, &Face::axis);
    for (const Constraint& constraint : system.constraints) {
      count.given += constraint.fixed[axis] ? 1 : 0;
      if (constraint.kind != Constraint::Kind::equation) continue;
      for (const Derivative& derivative : constraint.derivatives) {
        orders[derivative.unknown] =
            std::max<std::size_t>(orders[derivative.unknown], derivative.orders[axis]);
      }
    }
    for (const std::size_t order : orders) count.needed += order;
    count.words = fmt::format("the derivatives by {} call for {}, and it has {}", problem.domain[axis].name,
                              counted(count.needed, "condition"), count.given);
  }
  return counts;
}

std::string note_on_too_few_conditions(const System& system) {
  std::size_t spare = 0;
  for (const auto& [needed, given, words] : count_conditions(system)) {
    if (given < needed) return fmt::format(" This may be one solution of many: {}.", words);
    spare += given - needed;
  }
  if (spare > 0 || system.problem.parameters.empty()) return {};
  return fmt::format(" No data and no extra condition settle {}, so other values may do as well.",
                     listed(system.problem.parameter_names()));
}

std::string note_on_too_many_conditions(const System& system) {
  for (const auto& [needed, given, words] : count_conditions(system)) {
    if (given > needed + system.problem.parameters.size())
      return fmt::format(" The conditions may contradict the equations: {}.", words);
  }
  return {};
}

std::string note_on_misfit(double misfit, bool in_a_pattern) {
  std::string note = fmt::format(" The measurements differ from the solution by {}% of its spread.",
                                 rounded(100 * misfit, 2));
  if (in_a_pattern) return note + " Check the equations, or try other first guesses.";
  if (misfit <= suspect_misfit) return note;
  return note + " Unless they are that noisy, the equations or the first guesses do not suit them.";
}

std::string note_on_redundancy(const std::vector<std::string>& names) {
  if (names.empty()) return {};
  return fmt::format(
      " Other values of {} would do as well: the parameters act only in combination. Make {} constant.",
      listed(names), names.size() == 1 ? "it" : "them");
}

std::string advice(const SolveResult& result, const System& system) {
  if (std::string jump = note_on_jump(system.problem); !jump.empty()) return jump;
  if (result.method != "lm") {
    return fmt::format(" {} The method lm does not depend on it.",
                       result.diagnosis ? result.diagnosis->message : "");
  }
  if (result.outcome != Outcome::stalled) return {};
  if (result.residual < 1e-7) return " That is near the limit of double precision for this method.";
  if (std::string excess = note_on_too_many_conditions(system); !excess.empty()) return excess;
  return " Look there for conditions that contradict each other, a jump or a singularity; or try another "
         "seed.";
}

}  // namespace

bool misses_data(const System& system, const Survey& survey, const Solution& solution) {
  for (std::size_t index = 0; index < system.constraints.size(); ++index) {
    const Constraint& constraint = system.constraints[index];
    if (constraint.kind == Constraint::Kind::measurement &&
        survey.findings[index].relative() > suspect_misfit &&
        misses_in_a_pattern(solution, system.problem.data, constraint.derivatives.front().unknown)) {
      return true;
    }
  }
  return false;
}

bool is_solved(const Evidence& evidence) {
  return evidence.survey.residual <= evidence.tolerance && !has_collapsed(evidence) && !evidence.blew_up &&
         !evidence.misses_data;
}

void give_verdict(SolveResult& result, const Evidence& evidence) {
  const std::string residual = rounded(result.residual, 2), tolerance = rounded(evidence.tolerance);
  const std::string steps = counted(result.steps, "step");
  if (result.outcome == Outcome::invalid_start) {
    result.message = fmt::format(
        "The residual or its slope is not finite at the start, {}. An unknown starts near the values that "
        "conditions give it, or else near zero.",
        where_it_is_worst(evidence));
  } else if (evidence.blew_up) {
    result.outcome = Outcome::diverged;
    result.message = fmt::format("Diverged after {}: the rate {} is too large. {}", steps,
                                 rounded(evidence.rate.value_or(not_a_number)),
                                 result.diagnosis && result.diagnosis->curvature.rate_limit
                                     ? fmt::format("Gradient descent needs one under {}.",
                                                   rounded(*result.diagnosis->curvature.rate_limit, 2))
                                     : "Try a smaller one.");
  } else if (has_collapsed(evidence)) {
    result.outcome = Outcome::stalled;
    result.message = fmt::format(
        "Stalled after {}: the network collapsed to the zero solution, which meets every equation and "
        "condition. To find another, add a condition that rules it out, such as a value or a slope at one "
        "point.",
        steps);
  } else if (is_solved(evidence)) {
    result.outcome = Outcome::converged;
    result.message = fmt::format(
        "Converged after {}: on fresh points the residual is {} of the size of the terms, within the "
        "tolerance {}.{}",
        steps, residual, tolerance, result.misfit ? "" : note_on_too_few_conditions(evidence.system));
    result.message += note_on_redundancy(evidence.redundant_parameters);
  } else if (result.residual <= evidence.tolerance) {
    result.message +=
        " The equations hold, but the solution misses the measurements in a pattern that noise would not "
        "make.";
  } else {
    result.message += fmt::format(
        " On fresh points the residual is {} of the size of the terms, above the tolerance {}. It is largest "
        "{}.{}",
        residual, tolerance, where_it_is_worst(evidence), advice(result, evidence.system));
  }
  if (result.misfit && result.outcome != Outcome::invalid_start)
    result.message += note_on_misfit(*result.misfit, evidence.misses_data);
}

}  // namespace thalweg::pde
