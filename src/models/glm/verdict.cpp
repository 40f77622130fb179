#include "models/glm/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>

#include "models/glm/evaluate.hpp"
#include "models/glm/separation.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t most_named = 8;
// Log-odds, or a log-mean, at which a row's slope is lost beside those of the others.
constexpr double saturated_score = 30;

std::string listed_columns(const Problem& problem, const Indices& columns) {
  std::vector<std::string> names;
  for (const std::size_t j : columns) names.push_back(parameter_name(problem.options.column_names, j));
  return listed(names, most_named);
}

std::string converged_text(const GlmFit& fit, const Check& check) {
  const std::string steps = counted(fit.steps, "step");
  const std::string error = error_text(check.error);
  if (check.basis == Check::Basis::exact) {
    return fmt::format("Converged in {}, to a relative residual of {}. Other coefficients may fit as well.",
                       steps, error);
  }
  if (check.basis != Check::Basis::estimate) {
    return fmt::format("Converged in {}: {}", steps, bound_text(check.error, check.basis));
  }
  const std::string finding =
      check.products == 0
          ? "only rounding is left of the gradient"
          : fmt::format(
                "one more Newton step, found with {}, would change no coefficient by more than a relative {}",
                counted(check.products, "Hessian-vector product"), error);
  return fmt::format("Converged in {}: {}. There are too many coefficients to look for collinear columns.",
                     steps, finding);
}

std::string stalled_text(Problem& problem, ConstSpan theta, const Check& check) {
  if (!problem.quadratic() && problem.likelihood.reach(theta) > saturated_score) {
    return fmt::format(
        " Some rows are fitted so nearly perfectly that rounding hides the minimum, if there is one. {} L2 "
        "penalty gives a clear one.",
        problem.options.l2 > 0 ? "A larger" : "An");
  }
  if (check.blunt) {
    return " Some columns are so nearly collinear that rounding hides the minimum. Leave some out, or add an "
           "L2 penalty.";
  }
  if (check.runaway)
    return " The coefficients are still growing, so no finite fit may exist. An L2 penalty gives one.";
  if (check.error == infinity)
    return " The loss is too flat in some direction to locate its minimum. An L2 penalty helps.";
  return fmt::format(
      " A coefficient may still be off by a relative {}. If columns are nearly collinear, leave some out.",
      rounded(check.error, 1));
}

std::string separation_text(const Problem& problem, const Separation& separation, bool rest_checked) {
  const bool complete = static_cast<double>(separation.rows) >= problem.targets.rows;
  std::vector<std::string> names;
  for (const auto& [column, rows] : separation.columns) {
    const std::string name = parameter_name(problem.options.column_names, column);
    names.push_back(complete || rows == 0 ? name : fmt::format("{} ({})", name, counted(rows, "row")));
  }
  const bool one = names.size() == 1, counts = problem.options.form.family == Family::poisson;
  const auto rows = fmt::format("{}{}", complete ? "all " : "", counted(separation.rows, "row"));
  std::string text = fmt::format(
      "There is no finite fit: the coefficient{} of {} run{} to infinity, which fits {} in {} ever better "
      "and no row worse.",
      one ? "" : "s", listed(names, complete ? most_named : 3 * most_named), one ? "s" : "",
      counts ? "the zero counts" : "the class", rows);
  if (std::ranges::count(problem.runaway, 0.0) > 0 && !problem.free_coefficients().empty()) {
    text += rest_checked ? " The finite coefficients are those of that limit."
                         : " The other coefficients have not converged.";
  }
  return text + fmt::format(" An L2 penalty of {} gives a finite fit.", rounded(separation.suggested_l2));
}

std::string open_text(const Problem& problem, const Check& check) {
  if (check.open.empty()) return {};
  Indices columns;
  for (const std::size_t index : check.open) {
    if (index % problem.design.width() > 0) columns.push_back(index % problem.design.width() - 1);
  }
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return fmt::format(" Other coefficients can stand in for {} at the same loss.",
                     listed_columns(problem, columns));
}

// The residuals are no larger than the rounding of the targets and of the terms that give them.
void find_exact_fit(GlmFit& fit, Problem& problem, const Iterate& point) {
  const double rounding = problem.design.rounding();
  if (!problem.quadratic() || problem.penalised() || point.loss > 1e-10 * problem.targets.zero_loss) return;
  const Diagonal columns(problem, point.theta);
  double size = problem.targets.zero_loss;
  Vector parts(problem.size());
  for (std::size_t j = 1; j < problem.size(); ++j) {
    parts[j] = point.theta[j] * point.theta[j] * columns.curvature(j) / 2;
    size += parts[j] + std::pow(point.theta[j] * problem.design.offset(j), 2);
  }
  fit.exact = point.loss <= rounding * rounding * size;
  if (!fit.exact) return;
  for (std::size_t j = 1; j < problem.size(); ++j) {
    if (parts[j] > std::max(1e4 * point.loss, 1e-20 * problem.targets.null_loss))
      fit.exact_columns.push_back(j - 1);
  }
  if (problem.targets.rows <= static_cast<double>(problem.free_coefficients().size())) {
    fit.message += " The fit is exact, as there are no more rows than coefficients.";
  } else if (fit.exact_columns.empty() || problem.targets.null_loss <= rounding * rounding * size) {
    fit.exact_columns.clear();
    fit.message += " The fit is exact, as the target is constant.";
  } else {
    fit.message +=
        fmt::format(" The fit is exact: {} give{} the target away.",
                    listed_columns(problem, fit.exact_columns), fit.exact_columns.size() == 1 ? "s" : "");
  }
}

void report_separation(GlmFit& fit, const Problem& problem, bool rest_checked) {
  fit.outcome = Outcome::separable;
  fit.separation = describe_separation(problem);
  fit.message = separation_text(problem, *fit.separation, rest_checked);
  for (std::size_t j = 0; j < fit.parameters.size(); ++j) {
    if (problem.runaway[j] != 0) fit.parameters[j] = problem.runaway[j];
  }
  if (auto& accuracy = fit.metrics.accuracy) *accuracy = std::min(*accuracy + uncounted_share(problem), 1.0);
}

}  // namespace

std::string bound_text(double error, Check::Basis basis) {
  return fmt::format("no coefficient is off by more than a relative {}{}.", error_text(error),
                     basis == Check::Basis::probe ? ", by a random probe of the curvature" : "");
}

// No bound holds below the rounding of the coefficients themselves.
std::string error_text(double error) { return rounded(std::max(error, 1e-15), 1); }

std::string redundancy_text(Problem& problem) {
  if (problem.redundant.empty()) return {};
  const Diagonal spreads(problem, Vector(problem.size()));
  std::vector<std::string> findings;
  for (const auto& [column, depends_on] : problem.redundant) {
    const std::string name = parameter_name(problem.options.column_names, column);
    if (depends_on.empty()) {
      findings.push_back(
          name + (spreads.curvature(column + 1) > 0 ? " (constant but for its last digits)" : " (constant)"));
    } else {
      // The names past those shown are only counted.
      const bool shown = findings.size() < most_named;
      findings.push_back(
          shown ? fmt::format("{} (collinear with {})", name, listed_columns(problem, depends_on)) : name);
    }
  }
  return fmt::format(" Held at zero, as {} nothing: {}.", findings.size() == 1 ? "it adds" : "they add",
                     listed(findings, most_named));
}

void give_verdict(GlmFit& fit, Problem& problem, ModelStepper& stepper) {
  if (fit.outcome == Outcome::invalid_start) return;
  const Check check = stepper.verdict();
  const ConstSpan point = stepper.point();
  fit.parameters.assign(point.begin(), point.end());
  fit.loss = stepper.loss();
  fit.metrics = metrics_of(problem, stepper.here().rows);
  fit.redundant = problem.redundant;
  if (!problem.runaway.empty()) {
    report_separation(fit, problem, check.passed());
  } else if (check.passed()) {
    fit.outcome = Outcome::converged;
    fit.message = converged_text(fit, check) + open_text(problem, check);
    find_exact_fit(fit, problem, stepper.here());
  } else if (fit.outcome == Outcome::stalled) {
    fit.message += stalled_text(problem, stepper.here().theta, check);
  }
  fit.message += redundancy_text(problem);
}

}  // namespace thalweg::glm
