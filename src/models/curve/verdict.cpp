#include "models/curve/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/models/wald.hpp>

namespace thalweg::curve {
namespace {

using Names = std::vector<std::string>;

// Near here the square of a parameter's slopes underflows, so the check cannot see its effect.
constexpr double runaway_size = 1e140;

std::string named(const Indices& indices, const Names& names) {
  Names chosen;
  for (const std::size_t j : indices) chosen.push_back(parameter_name(names, j));
  return listed(chosen);
}

const char* by_count(const Indices& indices, const char* one, const char* several) {
  return indices.size() == 1 ? one : several;
}

std::string success(const CurveFit& fit, const Search& search, const Names& names) {
  const Finding& found = search.finding;
  std::string text = fmt::format("Converged in {} to {}.", counted(fit.steps, "step"),
                                 found.exact ? "an exact fit" : "a local minimum");
  if (search.moved_start) text += " The given start led to no good fit, so the fit began again from another.";
  if (!found.at_bound.empty()) text += fmt::format(" A bound holds {}.", named(found.at_bound, names));
  if (!found.cornered.empty())
    text += fmt::format(" The minimum is on a kink or a fold in {}.", named(found.cornered, names));
  if (!found.undetermined.empty()) {
    text += fmt::format(" The data do not determine {}: other values give the same curve.",
                        named(found.undetermined, names));
  }
  if (found.directions_searched > 0) {
    text += fmt::format(
        " The slope was checked in all {} directions, and the curvature in the {} that show its extremes.",
        found.basic.size(), found.directions_searched);
  }
  return text;
}

// The parameter that the Gauss-Newton step would change most, for its size.
std::size_t least_settled(const CurveFit& fit, const Finding& found) {
  const auto share = [&](std::size_t j) { return std::abs(found.step[j] / fit.parameters[j]); };
  return *std::ranges::max_element(found.basic, {}, share);
}

std::string failure(const CurveFit& fit, const Finding& found, const Names& names) {
  if (found.ground == Ground::saddle)
    return "The point is a saddle, not a minimum. Change the start a little.";
  if (found.ground == Ground::crease) {
    return fmt::format(
        "The loss still falls along a kink in {}. Make the kink's place a parameter of the model.",
        named(found.cornered, names));
  }
  if (found.ground == Ground::blurred) {
    return "Some parameters have effects so nearly alike that differences cannot find the way down. Give the "
           "Jacobian or a formula or, if an input is far from zero, subtract an origin from it.";
  }
  if (found.ground == Ground::chance) {
    return "Terms of the model cancel here, and the fit is exact only by a chance of their rounding. The "
           "best fit may lie at infinity: give bounds or a simpler model.";
  }
  if (found.ground == Ground::indistinct) {
    return fmt::format(
        "The effects of {} are so nearly alike that rounding may hide a lower loss. If an input is far from "
        "zero, as calendar years are, subtract an origin from it; else use fewer terms.",
        named(found.undetermined.size() > found.idle.size() ? found.undetermined : found.basic, names));
  }
  const auto huge =
      std::ranges::find_if(fit.parameters, [](double value) { return std::abs(value) > runaway_size; });
  if (huge != fit.parameters.end()) {
    return fmt::format(
        "{} has run to {}. If a column is far from zero, as calendar years are, subtract an origin from it "
        "in the formula; else give bounds or another start.",
        parameter_name(names, huge - fit.parameters.begin()), rounded(*huge));
  }
  if (found.ground == Ground::degenerate && !found.idle.empty()) {
    return fmt::format(
        "Here {} {} no effect on the curve, so this is a flat tail and not a minimum. Give a start "
        "at which every term shows in the data, or leave out the term.",
        named(found.idle, names), by_count(found.idle, "has", "have"));
  }
  if (found.ground == Ground::degenerate) {
    return fmt::format(
        "Here the effects of {} cannot be told apart, though elsewhere they can. The formula may "
        "have more terms than the data support: simplify it, or give bounds or another start.",
        named(found.undetermined, names));
  }
  if (found.basic.empty() || !(found.promised > 0))
    return "A slope is not finite here. Give bounds that keep clear of this point.";
  const std::size_t j = least_settled(fit, found);
  return fmt::format(
      "The loss still slopes, most of all along {}, which is {} and {}. The best fit may lie at "
      "infinity or on the edge of the model's domain: give bounds, another start or a simpler model.",
      parameter_name(names, j), rounded(fit.parameters[j]), found.step[j] > 0 ? "rising" : "falling");
}

std::string missing_errors(const Finding& found, const Names& names) {
  Indices held = found.at_bound;
  held.insert(held.end(), found.cornered.begin(), found.cornered.end());
  if (held.empty()) return {};
  return fmt::format("The standard errors take {} as fixed.", named(held, names));
}

}  // namespace

void give_verdict(CurveFit& fit, const Search& search, const Names& names) {
  if (search.finding.ground == Ground::minimum && fit.stopped_by != StoppedBy::interrupt) {
    fit.outcome = Outcome::converged;
    fit.message = success(fit, search, names);
  } else if (fit.outcome != Outcome::stopped) {
    fit.outcome = Outcome::stalled;
    const std::string starts =
        search.other_starts > 0 ? " from " + counted(search.other_starts + 1, "start") : "";
    fit.message = fmt::format("Stalled after {}{}. {}", counted(fit.steps, "step"), starts,
                              failure(fit, search.finding, names));
  }
}

// The covariance is s² (JᵀWJ)⁻¹, where s² = Σ w r² / (rows - rank). The axes are those of JᵀWJ / Σw.
void add_uncertainty(CurveFit& fit, const Finding& found, const RowResiduals& problem,
                     const CurveOptions& options) {
  const std::size_t rank = found.basic.size();
  const double freedom = static_cast<double>(problem.weighted_rows()) - static_cast<double>(rank);
  if (freedom > 0) fit.residual_standard_error = std::sqrt(fit.loss * problem.total_weight() / freedom);
  if (freedom <= 0 && !options.absolute_weights) {
    fit.inference.note = "There are no more rows than parameters, so there are no standard errors.";
    return;
  }
  const double variance = options.absolute_weights ? 1 / problem.total_weight() : fit.loss / freedom;
  fit.covariance = Matrix(problem.size(), problem.size());
  std::ranges::fill(fit.covariance.values(), not_a_number);
  Matrix inverse(rank, rank);
  parallel_gram(inverse.view(), found.axes.view());
  const auto is_open = [&](std::size_t i) {
    return std::ranges::binary_search(found.undetermined, found.basic[i]);
  };
  for (std::size_t i = 0; i < rank; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      if (is_open(i) || is_open(j)) continue;
      fit.covariance(found.basic[i], found.basic[j]) = fit.covariance(found.basic[j], found.basic[i]) =
          variance * inverse(i, j);
    }
  }
  Vector errors;
  for (std::size_t j = 0; j < problem.size(); ++j) errors.push_back(std::sqrt(fit.covariance(j, j)));
  const auto degrees = options.absolute_weights ? std::nullopt : std::optional(freedom);
  fit.inference = wald_inference(fit.parameters, errors, degrees, options.confidence);
  if (found.exact && !options.absolute_weights) fit.inference.p_values.clear();
  fit.inference.note = missing_errors(found, options.descent.names);
}

}  // namespace thalweg::curve
