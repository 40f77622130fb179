#pragma once
#include <array>
#include <string>

#include <thalweg/minimize/formula_objective.hpp>

namespace thalweg::testing {

/// The parameters are in order of first appearance.
inline Objective formula_loss(const std::string& text) {
  const Formula formula(text);
  return objective_of(formula, formula.variables());
}

/// How much of an objective a caller gives.
enum class Given { hessian, gradient, loss };
inline constexpr std::array all_given{Given::hessian, Given::gradient, Given::loss};

inline Objective with_only(Given given, const Objective& full) {
  if (given == Given::hessian) return full;
  if (given == Given::gradient) return {.loss_and_gradient = full.loss_and_gradient};
  return {.loss = full.loss};
}

/// factor * loss(x / units), in the parameters x.
inline Objective rescaled(const Objective& plain, double factor, const Vector& units) {
  const auto loss_and_gradient = [=, inner = units](ConstSpan x, Span gradient) mutable {
    for (std::size_t i = 0; i < x.size(); ++i) inner[i] = x[i] / units[i];
    const double loss = plain.loss_and_gradient(inner, gradient);
    for (std::size_t i = 0; i < x.size(); ++i) gradient[i] *= factor / units[i];
    return factor * loss;
  };
  return {.loss_and_gradient = loss_and_gradient};
}

}  // namespace thalweg::testing
