#pragma once
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <thalweg/formula/formula.hpp>
#include <thalweg/pde/problem.hpp>

#include "pde/check_problem.hpp"
#include "pde/jet.hpp"

// From the text of a problem to formulas whose every name is known.
namespace thalweg::pde {

using Point = std::array<double, most_coordinates>;

/// The name, in a formula, of the measured value. No name of a user's can hold a space.
inline constexpr const char* measured_name = "measured value";

/// A variable such as `u` or `u_xt`.
struct Derivative {
  std::string name;
  std::size_t unknown = 0;
  Orders orders{};
};

/// A formula that should be zero.
struct Constraint {
  enum class Kind { equation, condition, measurement };

  Kind kind;
  Statement source;
  Formula residual;
  std::vector<Derivative> derivatives;
  JetBasis basis;
  std::array<std::optional<double>, most_coordinates> fixed;  ///< The coordinates that a condition sets.
  std::optional<Formula> value;  ///< g, for a condition `u = g` with no unknown and no parameter in g.
};

/// The equations, the conditions, and a constraint for each unknown that was measured. Throws an Error that
/// names the line of any mistake in them or in the names.
std::vector<Constraint> constraints_of(const Problem& problem);

/// The value of a formula of constants.
double value_of(const std::string& text, std::span<const Constant> constants);

}  // namespace thalweg::pde
