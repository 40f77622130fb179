#include "pde/contradictions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include <thalweg/base/random.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/formula/batch_evaluator.hpp>
#include <thalweg/io/unicode.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "pde/statements.hpp"

namespace thalweg::pde {
namespace {

constexpr std::size_t probes = 16;
constexpr std::size_t most_terms = 4;
constexpr double typed_rounding = 1e-4;  ///< Of the size of the values: π may be typed as 3.1416.
constexpr double zero_rounding = 1e-14;  ///< sin(pi) is not quite 0.

using Fixed = std::array<std::optional<double>, most_coordinates>;

/// A condition at scattered points, as: its first term + factors * its others = values.
struct Demand {
  Vector factors;
  Vector values;
};

class LinearCondition {
 public:
  LinearCondition(const Problem& problem, const Constraint& constraint)
      : problem_(&problem),
        constraint_(&constraint),
        terms_(in_order(constraint.derivatives)),
        evaluator_(constraint.residual, names()) {
    for (const Fixed& place : {Fixed(), fixed()}) {
      for (const double value : demand_at(place).values) size_ = std::fmax(size_, std::abs(value));
    }
  }

  const Fixed& fixed() const { return constraint_->fixed; }
  const Statement& source() const { return constraint_->source; }

  /// Whether it disagrees at `place` with the other at `other_place`. The free coordinates are the same.
  bool disagrees(const Fixed& place, LinearCondition& other, const Fixed& other_place) {
    if (!std::ranges::equal(terms_, other.terms_, {}, key_of, key_of)) return false;
    const Demand ours = demand_at(place), theirs = other.demand_at(other_place);
    const double allowed = typed_rounding * std::max(size_, other.size_) + zero_rounding;
    const auto is_near = [&](double a, double b) { return !(std::abs(a - b) > allowed); };
    return !ours.values.empty() && !theirs.values.empty() &&
           std::ranges::equal(ours.factors, theirs.factors, same) &&
           !std::ranges::equal(ours.values, theirs.values, is_near);
  }

 private:
  static std::pair<std::size_t, Orders> key_of(const Derivative& term) { return {term.unknown, term.orders}; }
  static bool same(double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(a); }

  static std::vector<Derivative> in_order(std::vector<Derivative> terms) {
    std::ranges::sort(terms, {}, key_of);
    return terms;
  }

  BatchNames names() const {
    BatchNames names{.scalars = names_of(problem_->constants), .columns = problem_->coordinate_names()};
    for (const Derivative& term : terms_) {
      names.columns.push_back(term.name);
      names.varied.push_back(term.name);
    }
    return names;
  }

  /// Empty if the condition is not linear there.
  Demand demand_at(const Fixed& place) {
    const std::size_t axes = problem_->domain.size();
    Random random(1);
    Matrix inputs(axes + terms_.size(), probes), slopes(terms_.size(), probes), slopes_at_zero = slopes;
    std::vector<ConstSpan> columns;
    for (std::size_t k = 0; k < inputs.rows(); ++k) {
      for (double& value : inputs.row(k)) {
        value = k < axes
                    ? place[k].value_or(random.uniform(problem_->domain[k].low, problem_->domain[k].high))
                    : random.uniform(-1e3, 1e3);
      }
      columns.emplace_back(inputs.row(k));
    }
    const Vector constants = values_of(problem_->constants);
    Demand demand{.values = Vector(probes)};
    evaluator_.values_and_slopes({constants, columns}, demand.values, slopes.view());
    std::ranges::fill(inputs.values().subspan(axes * probes), 0.0);
    evaluator_.values_and_slopes({constants, columns}, demand.values, slopes_at_zero.view());
    if (!std::ranges::equal(slopes.values(), slopes_at_zero.values(), same)) return {};
    for (std::size_t i = 0; i < probes; ++i) {
      demand.values[i] /= -slopes(0, i);
      for (std::size_t k = 1; k < terms_.size(); ++k) demand.factors.push_back(slopes(k, i) / slopes(0, i));
    }
    return all_finite(demand.values) ? demand : Demand();
  }

  const Problem* problem_;
  const Constraint* constraint_;
  std::vector<Derivative> terms_;
  BatchEvaluator evaluator_;
  double size_ = 0;
};

// One with a parameter is left out, as it may be there to settle the parameter.
std::vector<LinearCondition> comparable(const Problem& problem, const std::vector<Constraint>& constraints) {
  std::vector<LinearCondition> conditions;
  for (const Constraint& constraint : constraints) {
    const auto is_used = [&](const Constant& parameter) { return constraint.residual.uses(parameter.name); };
    if (constraint.kind == Constraint::Kind::condition && constraint.derivatives.size() <= most_terms &&
        std::ranges::none_of(problem.parameters, is_used)) {
      conditions.emplace_back(problem, constraint);
    }
  }
  return conditions;
}

/// Whether there is a point at which both hold. The ends of a periodic range are one place.
bool meet(const Problem& problem, const Fixed& a, const Fixed& b) {
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    const Coordinate& range = problem.domain[axis];
    if (!a[axis] || !b[axis] || a[axis] == b[axis]) continue;
    if (!range.periodic || std::abs(*a[axis] - *b[axis]) != range.length()) return false;
  }
  return true;
}

Fixed narrowed(Fixed place, const Fixed& other) {
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    place[axis] = place[axis] ? place[axis] : other[axis];
  return place;
}

std::string words_for(const Problem& problem, const Fixed& place) {
  std::string words;
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    if (!place[axis]) continue;
    words += fmt::format("{}{} = {}", words.empty() ? "" : ", ", problem.domain[axis].name,
                         rounded(*place[axis], 6));
  }
  return words;
}

struct Clash {
  std::string words;  ///< Which conditions, and where.
  std::size_t line = 0;
};

std::optional<Clash> find_clash(const Problem& problem, std::span<LinearCondition> conditions, bool nested) {
  for (LinearCondition& later : conditions) {
    for (LinearCondition& earlier : std::span(conditions.data(), &later)) {
      if (!meet(problem, earlier.fixed(), later.fixed())) continue;
      const Fixed first = narrowed(earlier.fixed(), later.fixed()),
                  second = narrowed(later.fixed(), earlier.fixed());
      if (nested != (first == earlier.fixed() || second == later.fixed())) continue;
      if (!earlier.disagrees(first, later, second)) continue;
      return Clash{
          fmt::format("The conditions {} and {} contradict each other at {}", cited(earlier.source().text),
                      cited(later.source().text), words_for(problem, second)),
          later.source().line};
    }
  }
  return {};
}

}  // namespace

void refuse_contradictions(const Problem& problem) {
  const std::vector<Constraint> constraints = constraints_of(problem);
  std::vector<LinearCondition> conditions = comparable(problem, constraints);
  if (const std::optional<Clash> clash = find_clash(problem, conditions, true))
    throw Error(clash->words + ".", {problem.file, clash->line});
}

std::string note_on_jump(const Problem& problem) {
  const std::vector<Constraint> constraints = constraints_of(problem);
  std::vector<LinearCondition> conditions = comparable(problem, constraints);
  constexpr const char* consequence =
      "No smooth solution has that jump, though values away from it may be good.";
  if (const std::optional<Clash> clash = find_clash(problem, conditions, false))
    return fmt::format(" {}. {}", clash->words, consequence);
  for (LinearCondition& condition : conditions) {
    for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
      const Coordinate& range = problem.domain[axis];
      if (!range.periodic || condition.fixed()[axis]) continue;
      Fixed low = condition.fixed(), high = low;
      low[axis] = range.low;
      high[axis] = range.high;
      if (!condition.disagrees(low, condition, high)) continue;
      return fmt::format(" The condition {} differs at the two ends of {}, which is periodic. {}",
                         cited(condition.source().text), range.name, consequence);
    }
  }
  return {};
}

}  // namespace thalweg::pde
