#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/error.hpp>

namespace thalweg {

namespace formula {
struct Parsed;
}

struct Equation;

/// An expression in named variables, such as `a*exp(-b*t)`. It never changes, and is cheap to copy.
/// `Evaluator` and `BatchEvaluator` give its values and derivatives.
class Formula {
 public:
  static constexpr std::size_t max_bytes = 1'000'000;
  static constexpr std::size_t max_nesting = 256;  ///< Of brackets, calls and powers.

  /// Throws an Error that points at the place in the text.
  explicit Formula(std::string_view text);

  /// All the text that was parsed; for a side of an equation, the whole equation.
  const std::string& text() const;
  /// In order of first appearance, without back-quotes.
  const std::vector<std::string>& variables() const { return variables_; }
  bool uses(std::string_view variable) const;
  /// Where a variable first appears, for an Error about it.
  Place place_of(std::string_view variable) const;

  /// Whether its form is that of a polynomial of at most this degree in the given variables.
  bool is_polynomial(std::span<const std::string> in, int degree) const;
  bool is_quadratic() const { return is_polynomial(variables_, 2); }
  /// For each of the names, whether it is one of a set in which the form is jointly linear. Of two that
  /// multiply each other, the earlier is chosen.
  std::vector<char> linear_among(std::span<const std::string> names) const;
  /// False if `abs`, `min` or `max` can put a kink in it.
  bool is_smooth() const;

  /// The root of the sum of the squares of its terms: those of `a - b*(c + d)` are `a` and `b*(c + d)`.
  Formula size_of_terms() const;
  Formula derivative(std::string_view variable) const;

 private:
  friend struct formula::Parsed;
  Formula(std::shared_ptr<const formula::Parsed> parsed, std::uint32_t root,
          std::vector<std::string> variables);

  std::shared_ptr<const formula::Parsed> parsed_;
  std::uint32_t root_ = 0;
  std::vector<std::string> variables_;
};

/// `left = right`
struct Equation {
  Formula left;
  Formula right;
  Formula difference;     ///< left - right
  std::string left_text;  ///< As typed, without the spaces around it.
  std::string right_text;
};

/// Throws an Error that points at the place in the text, also if it has no `=`.
Equation parse_equation(std::string_view text);

/// The value of a formula without variables, such as `0.01/pi`. Throws an Error if it has one.
double constant_value(std::string_view text);

}  // namespace thalweg
