#include "pde/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include <thalweg/base/wording.hpp>
#include <thalweg/formula/batch_evaluator.hpp>
#include <thalweg/io/unicode.hpp>

namespace thalweg::pde {
namespace {

using Kind = Constraint::Kind;
using Names = std::vector<std::string>;

std::size_t index_of(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) - names.begin();
}

// Reads `xxt` or `r_theta` as a run of coordinates, trying longer names first.
std::optional<Orders> orders_in(std::string_view suffix, const Names& coordinates) {
  Orders orders{};
  while (!suffix.empty()) {
    std::size_t found = 0, length = 0;
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
      if (!suffix.starts_with(coordinates[axis]) || coordinates[axis].size() <= length) continue;
      found = axis;
      length = coordinates[axis].size();
    }
    if (length == 0) return {};
    ++orders[found];
    suffix.remove_prefix(length);
    if (suffix.size() > 1 && suffix.front() == '_') suffix.remove_prefix(1);
  }
  return total(orders) > 0 ? std::optional(orders) : std::nullopt;
}

class Reader {
 public:
  explicit Reader(const Problem& problem)
      : problem_(problem), unknowns_(problem.unknown_names()), coordinates_(problem.coordinate_names()) {}

  Constraint read(Kind kind, const Statement& statement) const {
    try {
      return kind == Kind::condition ? condition(statement) : constraint(kind, statement, statement.text);
    } catch (const Error& error) {
      throw placed(error, problem_.file, statement.line);
    }
  }

 private:
  std::string derivative_hint() const {
    return fmt::format(" Write derivatives as {0}_{1} and {0}_{1}{1}.", unknowns_[0], coordinates_[0]);
  }

  std::optional<Derivative> derivative_named(const std::string& name, const Formula& formula) const {
    if (const std::size_t unknown = index_of(unknowns_, name); unknown < unknowns_.size()) {
      return Derivative{name, unknown};
    }
    Names known = coordinates_;
    for (const Constant& constant : problem_.constants) known.push_back(constant.name);
    for (const Constant& parameter : problem_.parameters) known.push_back(parameter.name);
    if (index_of(known, name) < known.size()) return {};
    std::string hint;
    for (std::size_t unknown = 0; unknown < unknowns_.size(); ++unknown) {
      known.push_back(unknowns_[unknown]);
      if (name == 'd' + unknowns_[unknown] || name == "d2" + unknowns_[unknown]) hint = derivative_hint();
      if (!name.starts_with(unknowns_[unknown] + '_')) continue;
      const auto orders =
          orders_in(std::string_view(name).substr(unknowns_[unknown].size() + 1), coordinates_);
      if (orders && total(*orders) <= highest_order) return Derivative{name, unknown, *orders};
      if (orders) {
        throw Error(fmt::format("{0} is of order {1}, and the limit is {2}. Add an unknown for a lower "
                                "derivative, such as w = {3}_{4}{4}.",
                                name, total(*orders), highest_order, unknowns_[unknown], coordinates_[0]),
                    formula.place_of(name));
      }
      hint = fmt::format(" Derivatives can be taken by {}.", listed(coordinates_));
    }
    throw Error(fmt::format("Unknown name {}.{}", cited(name), hint.empty() ? suggestion(name, known) : hint),
                formula.place_of(name));
  }

  bool is_given(const Formula& side, const std::vector<Derivative>& derivatives) const {
    const auto is_used = [&](const auto& variable) { return side.uses(variable.name); };
    return std::ranges::none_of(derivatives, is_used) && std::ranges::none_of(problem_.parameters, is_used);
  }

  Constraint constraint(Kind kind, const Statement& statement, const std::string& text) const {
    if (text.find('\'') != std::string::npos) throw Error("A formula takes no primes." + derivative_hint());
    const Equation equation = parse_equation(text);
    std::vector<Derivative> derivatives;
    std::vector<Orders> orders;
    for (const std::string& name : equation.difference.variables()) {
      if (kind == Kind::measurement && name == measured_name) continue;
      if (const auto derivative = derivative_named(name, equation.difference)) {
        derivatives.push_back(*derivative);
        orders.push_back(derivative->orders);
      }
    }
    if (derivatives.empty()) throw Error(fmt::format("{} has no unknown in it.", cited(stripped(text))));
    Constraint result{kind, statement, equation.difference, derivatives, JetBasis(orders)};
    if (kind != Kind::condition) return result;
    const std::string& unknown = unknowns_[derivatives.front().unknown];
    if (equation.left_text == unknown && is_given(equation.right, derivatives)) result.value = equation.right;
    return result;
  }

  // Reads `x=0`.
  void fix(Constraint& condition, const std::string& item) const {
    const std::size_t equals = item.find('=');
    const std::string name(stripped(item.substr(0, equals)));
    const std::size_t axis = index_of(coordinates_, name);
    if (equals == std::string::npos || axis == coordinates_.size()) {
      throw Error(fmt::format("Before the colon, give the value of a coordinate ({}), not {}.",
                              listed(coordinates_), cited(stripped(item))));
    }
    if (condition.fixed[axis]) {
      throw Error(fmt::format("{} is set twice. Write one condition for each face.", name));
    }
    const Coordinate& range = problem_.domain[axis];
    double value = value_of(item.substr(equals + 1), problem_.constants);
    for (const double end : {range.low, range.high}) {
      if (std::abs(value - end) <= 1e-12 * range.length()) value = end;
    }
    if (value < range.low || value > range.high) throw outside_error(range, value);
    condition.fixed[axis] = value;
  }

  Constraint condition(const Statement& statement) const {
    const std::size_t colon = statement.text.find(':');
    if (colon == std::string::npos) {
      throw Error(fmt::format("A condition begins with where it holds, as in \"{}={}: {} = 0\".",
                              coordinates_[0], rounded(problem_.domain[0].low, 15), unknowns_[0]));
    }
    Constraint result =
        constraint(Kind::condition, statement, std::string(stripped(statement.text.substr(colon + 1))));
    for (std::size_t begin = 0; begin <= colon;) {
      const std::size_t end = std::min(statement.text.find(',', begin), colon);
      fix(result, statement.text.substr(begin, end - begin));
      begin = end + 1;
    }
    return result;
  }

  const Problem& problem_;
  Names unknowns_;
  Names coordinates_;
};

}  // namespace

std::vector<Constraint> constraints_of(const Problem& problem) {
  check_frame(problem);
  const Reader reader(problem);
  std::vector<Constraint> all;
  all.reserve(problem.equations.size() + problem.conditions.size() + problem.data.values.size());
  for (const Statement& equation : problem.equations) all.push_back(reader.read(Kind::equation, equation));
  for (const Statement& condition : problem.conditions)
    all.push_back(reader.read(Kind::condition, condition));
  for (std::size_t unknown = 0; unknown < problem.data.values.size(); ++unknown) {
    if (std::ranges::all_of(problem.data.values[unknown], [](double x) { return std::isnan(x); })) continue;
    const Statement match{fmt::format("{} = `{}`", problem.unknowns[unknown].text, measured_name)};
    all.push_back(reader.read(Kind::measurement, match));
  }
  return all;
}

double value_of(const std::string& text, std::span<const Constant> constants) {
  double value = 0;
  BatchEvaluator(Formula(text), {.scalars = names_of(constants)}).values({values_of(constants)}, {&value, 1});
  if (!std::isfinite(value)) throw Error(fmt::format("{} is not a finite number.", cited(stripped(text))));
  return value;
}

}  // namespace thalweg::pde
