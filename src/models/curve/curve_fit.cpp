#include <thalweg/models/curve_fit.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/minimize/analyze.hpp>

#include "models/curve/formula_residuals.hpp"
#include "models/curve/function_residuals.hpp"
#include "models/curve/head_start.hpp"
#include "models/curve/verdict.hpp"

namespace thalweg {
namespace {

using curve::RowResiduals;

std::string row_name(const CurveData& data, std::size_t row) {
  return data.lines.empty() ? fmt::format("row {}", row + 1) : fmt::format("line {}", data.lines[row]);
}

std::string invalid_start_text(const CurveData& data, std::size_t row, bool only_slope) {
  std::vector<std::string> values;
  for (std::size_t k = 0; k < data.columns.size(); ++k) {
    values.push_back(fmt::format("{} = {}", data.names[k], rounded(data.columns[k][row], 6)));
  }
  return fmt::format(
      "The model{} is not finite at the start, first at {}{}{}. Give another start or, if none can suit that "
      "row, leave it out.",
      only_slope ? "'s slope" : "", row_name(data, row), values.empty() ? "" : ", where ", listed(values));
}

[[noreturn]] void refuse_row(const CurveData& data, std::size_t row, const std::string& fault) {
  if (data.lines.empty()) throw Error(fmt::format("{} in row {}.", fault, row + 1));
  throw Error(fault + ".", {.file = data.file, .line = data.lines[row]});
}

void require_finite(const CurveData& data, ConstSpan values, std::size_t rows, const std::string& name) {
  if (values.size() != rows)
    throw Error(fmt::format("{} has {}, but should have {}.", name, counted(values.size(), "row"), rows));
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad != values.end())
    refuse_row(data, bad - values.begin(), fmt::format("{} is {}", name, rounded(*bad)));
}

void validate_weights(const CurveData& data, std::size_t rows) {
  if (data.weights.empty()) return;
  require_finite(data, data.weights, rows, "The weight");
  const auto bad = std::ranges::find_if(data.weights, [](double weight) { return weight < 0; });
  if (bad != data.weights.end())
    refuse_row(data, bad - data.weights.begin(), fmt::format("The weight is negative ({})", rounded(*bad)));
}

bool uses_levenberg_marquardt(const Options& options) {
  const std::string method = chosen_method(options);
  if (method != "auto" && method != "lm") {
    std::vector<std::string> known = method_names();
    known.insert(known.begin() + 1, "lm");
    if (std::ranges::count(known, method) > 0) return false;
    throw Error(fmt::format("Unknown method '{}'.{} A curve takes {}.", method, suggestion(method, known),
                            listed(known, known.size())));
  }
  if (options.rate || options.momentum || options.weight_decay > 0 ||
      options.schedule != Schedule::constant) {
    throw Error(
        "Levenberg-Marquardt takes no rate, momentum, schedule or weight decay. Name a method that does, "
        "such as adam.");
  }
  return true;
}

Vector valid_start(ConstSpan start, const CurveOptions& options) {
  if (start.empty()) throw Error("There is no parameter to fit: give each a start, as in a=1,b=0.5.");
  if (start.size() > CurveOptions::max_parameters) {
    throw Error(fmt::format("A curve may have {}, and this has {}.",
                            counted(CurveOptions::max_parameters, "parameter"),
                            counted(start.size(), "parameter")));
  }
  if (!(options.confidence > 0 && options.confidence < 1)) {
    throw Error(
        fmt::format("The confidence must be between 0 and 1, but it is {}.", rounded(options.confidence)));
  }
  for (std::size_t j = 0; j < start.size(); ++j) {
    if (std::isfinite(start[j])) continue;
    throw Error(
        fmt::format("The start of {} is {}.", parameter_name(options.descent.names, j), rounded(start[j])));
  }
  validate(options.descent);
  options.descent.bounds.validate(start.size(), options.descent.names);
  Vector point(start.begin(), start.end());
  options.descent.bounds.project(point);
  return point;
}

void match_parameters(const Equation& equation, const std::vector<std::string>& names, std::size_t size) {
  if (names.size() != size)
    throw Error(
        fmt::format("The start has {} for {}.", counted(size, "value"), counted(names.size(), "name")));
  for (const std::string& name : names) {
    if (equation.left.uses(name)) {
      throw Error(
          fmt::format("The left side may hold only columns, but {} has a start, which makes it a parameter.",
                      name),
          equation.left.place_of(name));
    }
    if (!equation.right.uses(name))
      throw Error(fmt::format("The start gives {}, which the formula does not use.", name));
  }
  if (equation.left.variables().empty() && equation.right.variables().size() == size) {
    throw Error("The formula uses no column.");
  }
}

CurveData valid_data(const CurveFunction& function) {
  CurveData data{.weights = function.weights};
  if (!function.values) throw Error("The curve has no function for its values.");
  if (!function.observed.empty())
    require_finite(data, function.observed, function.rows, "The observed value");
  for (const ConstSpan input : function.inputs) require_finite(data, input, function.rows, "An input");
  validate_weights(data, function.rows);
  return data;
}

bool agree_at(ConstSpan x, curve::FormulaResiduals& twin, const CurveFunction& function) {
  constexpr double tolerance = 1e-11;
  Vector values(function.rows), miss(function.rows);
  function.values(x, values);
  twin.values(x, miss);
  add_scaled(miss, -1, values);
  return all_finite(miss) && norm(miss) <= tolerance * norm(values);
}

std::optional<std::string> fault_of_function(curve::FunctionResiduals& problem, const CurveFit& fit,
                                             Vector start, const Options& options) {
  options.bounds.project(start);
  if (!problem.repeats(start, fit.start_loss)) {
    return "The function no longer gives the values that it gave at the start, so no fit can be checked. It "
           "must not change its inputs, or draw random numbers.";
  }
  const std::size_t j = problem.first_wrong_column(fit.parameters);
  if (j == start.size()) return {};
  return fmt::format(
      "The Jacobian disagrees with the function in the column of {}. Mend it, or leave it out.",
      parameter_name(options.names, j));
}

// Another method's own check knows nothing of the rows, and may take a flat tail for a floor.
curve::Search run_other_method(CurveFit& fit, RowResiduals& problem, curve::Starts& starts,
                               const Options& options) {
  static_cast<Result&>(fit) = minimize(problem.objective(), starts.first(), options);
  if (fit.outcome != Outcome::converged) return {};
  curve::Search search{.finding = check_fit(problem, fit.parameters, options.bounds, starts)};
  using enum curve::Ground;
  const curve::Ground ground = search.finding.ground;
  if (ground == degenerate || ground == crease || ground == blurred || ground == indistinct ||
      ground == chance)
    give_verdict(fit, search, options.names);
  return search;
}

CurveFit fit_rows(RowResiduals& problem, const CurveData& data, ConstSpan start, const CurveOptions& options,
                  Stopwatch clock, ConstSpan head_start = {}) {
  const Options& descent = options.descent;
  curve::Starts starts(problem, start, descent);
  CurveFit fit;
  curve::Search search;
  if (uses_levenberg_marquardt(descent)) {
    search = curve::search(problem, starts, head_start, descent, clock);
    static_cast<Run&>(fit) = std::move(search.run);
    fit.method = "lm";
    fit.evaluations = problem.passes();
    if (fit.outcome != Outcome::invalid_start) give_verdict(fit, search, descent.names);
  } else {
    search = run_other_method(fit, problem, starts, descent);
  }
  fit.seconds = clock.seconds();
  if (fit.outcome == Outcome::invalid_start) {
    if (const std::size_t row = problem.first_bad_row(start); row < problem.rows()) {
      fit.message = invalid_start_text(data, row, std::isfinite(problem.loss(start)));
    }
    return fit;
  }
  if (const double variance = problem.variance(); variance > 0) fit.r2 = 1 - fit.loss / variance;
  fit.undetermined = search.finding.undetermined;
  fit.at_bound = search.finding.at_bound;
  if (fit.outcome == Outcome::converged) {
    if (fit.r2 < -1e-6)
      fit.message += " It fits worse than a constant: check the formula, or try another start.";
    add_uncertainty(fit, search.finding, problem, options);
  } else if (!fit.diagnosis && fit.stopped_by != StoppedBy::interrupt &&
             problem.first_bad_row(fit.parameters) == problem.rows()) {
    fit.diagnosis = analyze(problem.objective(), fit.parameters,
                            {.descent = {.bounds = descent.bounds, .names = descent.names}});
  }
  return fit;
}

}  // namespace

CurveFit fit_curve(const Equation& equation, const CurveData& data, ConstSpan start,
                   const CurveOptions& options) {
  const Stopwatch clock;
  const ThreadLimit limit(options.descent.threads);
  const Vector point = valid_start(start, options);
  match_parameters(equation, options.descent.names, start.size());
  const Vector observed = curve_values(equation.left, data);
  for (std::size_t k = 0; k < data.columns.size(); ++k) {
    if (equation.difference.uses(data.names[k]))
      require_finite(data, data.columns[k], observed.size(), data.names[k]);
  }
  require_finite(data, observed, observed.size(), equation.left_text);
  validate_weights(data, observed.size());
  curve::FormulaResiduals problem(equation.right, options.descent.names, data, observed);
  return fit_rows(
      problem, data, point, options, clock,
      curve::head_start(equation.right, options.descent.names, data, observed, point, options.descent));
}

CurveFit fit_curve(const CurveFunction& function, ConstSpan start, const CurveOptions& options) {
  const Stopwatch clock;
  const ThreadLimit limit(options.descent.threads);
  const Vector point = valid_start(start, options);
  const CurveData data = valid_data(function);
  curve::FunctionResiduals problem(function, point.size(), options.descent.bounds);
  CurveFit fit = fit_rows(problem, data, point, options, clock);
  if (fit.outcome == Outcome::converged || fit.outcome == Outcome::stalled) {
    if (auto fault = fault_of_function(problem, fit, point, options.descent)) {
      fit.outcome = Outcome::stalled;
      fit.message = std::move(*fault);
      fit.inference = {};
      fit.covariance = {};
    }
  }
  fit.evaluations = problem.calls();
  return fit;
}

std::optional<CurveFit> fit_twin(const CurveTwin& twin, const CurveFunction& function, ConstSpan start,
                                 const CurveOptions& options) {
  const Stopwatch clock;
  const ThreadLimit limit(options.descent.threads);
  const Vector point = valid_start(start, options);
  CurveData data = valid_data(function);
  data.names = twin.data.names;
  data.columns = twin.data.columns;
  const auto has_every_row = [&](ConstSpan column) { return column.size() == function.rows; };
  if (twin.parameters.size() != start.size() || data.names.size() != data.columns.size() ||
      !has_every_row(function.observed) || !std::ranges::all_of(data.columns, has_every_row)) {
    throw Error(
        "A twin needs a name for each parameter and column, and observed values and columns for every row.");
  }
  curve::FormulaResiduals problem(twin.formula, twin.parameters, data, function.observed);
  if (!agree_at(point, problem, function)) return {};
  CurveFit fit = fit_rows(
      problem, data, point, options, clock,
      curve::head_start(twin.formula, twin.parameters, data, function.observed, point, options.descent));
  if (fit.outcome == Outcome::invalid_start || !agree_at(fit.parameters, problem, function)) return {};
  return fit;
}

Vector curve_values(const Formula& formula, const CurveData& data, const std::vector<std::string>& names,
                    ConstSpan parameters) {
  if (data.names.size() != data.columns.size() || names.size() != parameters.size()) {
    throw Error("Each column and each parameter needs one name.");
  }
  Vector values(data.columns.empty() ? 0 : data.columns.front().size());
  for (std::size_t k = 0; k < data.columns.size(); ++k) {
    if (data.columns[k].size() == values.size()) continue;
    throw Error(fmt::format("{} has {}, but {} has {}.", data.names[k],
                            counted(data.columns[k].size(), "row"), data.names[0], values.size()));
  }
  BatchEvaluator(formula, {.scalars = names, .columns = data.names})
      .values({parameters, data.columns}, values);
  return values;
}

}  // namespace thalweg
