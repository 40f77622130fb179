#include <thalweg/minimize/formula_objective.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>
#include <string_view>

#include <thalweg/base/wording.hpp>
#include <thalweg/formula/evaluator.hpp>

namespace thalweg {
namespace {

std::vector<std::string> without(const std::vector<std::string>& names,
                                 const std::vector<std::string>& others) {
  const std::set<std::string_view> excluded(others.begin(), others.end());
  std::vector<std::string> rest;
  for (const std::string& name : names) {
    if (!excluded.contains(name)) rest.push_back(name);
  }
  return rest;
}

void match_names(const Formula& formula, const std::vector<std::string>& names) {
  const auto used = [&](const std::string& name) { return formula.uses(name); };
  if (!names.empty() && names.size() == formula.variables().size() && std::ranges::all_of(names, used))
    return;
  const std::vector<std::string> missing = without(formula.variables(), names);
  const std::vector<std::string> unused = without(names, formula.variables());
  if (!missing.empty()) {
    const std::string& first = missing.front();
    std::string advice =
        first == "e" ? " For a power of Euler's number, write exp(x)." : suggestion(first, unused);
    if (advice.empty()) advice = fmt::format(" Give each variable one, as in {}=1.", first);
    throw Error(fmt::format("There is no start for {}.{}", listed(missing), advice), formula.place_of(first));
  }
  if (formula.variables().empty())
    throw Error("The formula has no variable, so there is nothing to minimise.");
  if (!unused.empty()) {
    throw Error(fmt::format("The start gives {}, which the formula does not use. It uses {}.", listed(unused),
                            listed(formula.variables())));
  }
}

}  // namespace

Objective objective_of(const Formula& formula, const std::vector<std::string>& names) {
  match_names(formula, names);
  const auto evaluator = std::make_shared<Evaluator>(formula, names);
  Objective objective;
  objective.loss = [evaluator](ConstSpan x) { return evaluator->value(x); };
  objective.loss_and_gradient = [evaluator](ConstSpan x, Span gradient) {
    return evaluator->value_and_gradient(x, gradient);
  };
  objective.hessian_product = [evaluator](ConstSpan x, ConstSpan v, Span product) {
    evaluator->hessian_product(x, v, product);
  };
  objective.hessian = [evaluator](ConstSpan x, Matrix& hessian) { evaluator->hessian(x, hessian); };
  objective.exact = true;
  objective.quadratic = formula.is_quadratic();
  return objective;
}

}  // namespace thalweg
