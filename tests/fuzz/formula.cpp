#include <algorithm>
#include <cmath>

#include <thalweg/formula/batch_evaluator.hpp>
#include <thalweg/formula/evaluator.hpp>

#include "fuzz.hpp"

namespace thalweg::fuzz {
namespace {

using Names = std::vector<std::string>;

// Unlike an `Evaluator`, a batch always adds terms in the order in which they were written.
double value_at(const Formula& formula, const Names& names, ConstSpan x) {
  double value = 0;
  BatchEvaluator(formula, {.scalars = names}).values({x, {}}, {&value, 1});
  return value;
}

void check_derivatives(const Formula& formula, ConstSpan x) {
  const Names& names = formula.variables();
  Evaluator evaluator(formula, names);
  Vector gradient(x.size()), product(x.size());
  require(same(Vector{evaluator.value(x)}, Vector{evaluator.value_and_gradient(x, gradient)}),
          "the value is the same with and without the gradient");
  evaluator.hessian_product(x, x, product);
  Matrix hessian(x.size(), x.size());
  evaluator.hessian(x, hessian);
  if (names.empty()) return;
  const Formula slope = formula.derivative(names.front());
  require(std::ranges::all_of(slope.variables(), [&](const std::string& name) { return formula.uses(name); }),
          "a derivative has no new variable");
  Evaluator(slope.derivative(names.back()), names).value(x);
}

// An odd number of rows, so that some are in a whole vector and some in the remainder.
void check_batch(const Formula& formula, ConstSpan x) {
  constexpr std::size_t rows = 11;
  const Names& names = formula.variables();
  if (names.empty()) return;
  BatchEvaluator batch(formula,
                       {.scalars = {names.begin() + 1, names.end()}, .columns = {names[0]}, .varied = names});
  const Vector column(rows, x[0]);
  const ConstSpan columns[] = {column};
  Vector values(rows);
  Matrix slopes(names.size(), rows);
  batch.bends_and_slopes({x.subspan(1), columns}, x, values, slopes.view());
  batch.values_and_slopes({x.subspan(1), columns}, values, slopes.view());
  require(same(values, Vector(rows, values[0])), "equal rows have equal values");
}

void check(const Formula& formula) {
  Vector x;
  for (const std::string& name : formula.variables()) {
    require(formula.place_of(name).position > 0, "each variable has a place");
    x.push_back(0.75 * static_cast<double>(name.back() % 7) - 1.5);
  }
  check_derivatives(formula, x);
  check_batch(formula, x);
  formula.is_quadratic();
  formula.is_smooth();
  formula.size_of_terms();
}

void check_brackets(const Formula& formula) {
  const std::optional<Formula> negated = unless_refused([&] { return Formula("-(" + formula.text() + ")"); });
  if (!negated) return require(formula.text().size() >= Formula::max_nesting - 2, "brackets may be added");
  const Vector x(formula.variables().size(), 0.5);
  require(same(Vector{value_at(formula, formula.variables(), x)},
               Vector{-value_at(*negated, formula.variables(), x)}),
          "a minus sign before brackets negates the value");
}

}  // namespace

void try_input(std::string_view input) {
  try {
    if (input.find('=') != std::string_view::npos) return check(parse_equation(input).difference);
    const Formula formula(input);
    check(formula);
    check_brackets(formula);
  } catch (const Error& error) {
    const Place& place = error.place();
    require(place.position > 0 && place.position + place.length <= input.size() + 2,
            "a refusal points into the formula");
  }
}

}  // namespace thalweg::fuzz
