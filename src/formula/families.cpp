#include "formula/families.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "formula/term_reader.hpp"

namespace thalweg::formula {
namespace {

using enum Operation;

// With less, a family costs more to set up and to call than it saves.
constexpr std::size_t fewest_terms = 8;
constexpr std::size_t fewest_steps_in_all = 200;

using Form = std::vector<Step>;

struct HashOfForm {
  std::size_t operator()(const Form& form) const {
    std::size_t hash = 0;
    for (const Step step : form) hash = 31 * hash + std::bit_cast<std::uint32_t>(step);
    return hash;
  }
};

// The terms of one form, and what fills it for each in turn.
struct Group {
  const Form* form = nullptr;
  std::size_t terms = 0;
  std::vector<Id> variables;
  Vector numbers;

  bool is_family() const { return terms >= fewest_terms && terms * form->size() >= fewest_steps_in_all; }
};

Id next_variable(Family& family, const Group& group, std::span<const std::uint32_t> place_of) {
  const std::size_t first = family.variables.size(), stride = group.variables.size() / group.terms;
  std::vector<std::uint32_t> places(group.terms);
  for (std::size_t k = 0; k < group.terms; ++k) places[k] = place_of[group.variables[first + k * stride]];
  return family.variables.emplace_back(family.graph.input(), std::move(places)).input;
}

Id number_at(Family& family, const Group& group, std::size_t first) {
  const std::size_t stride = group.numbers.size() / group.terms;
  Vector values(group.terms);
  for (std::size_t k = 0; k < group.terms; ++k) values[k] = group.numbers[first + k * stride];
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return family.graph.constant(values[0]);
  return family.numbers.emplace_back(family.graph.input(), std::move(values)).input;
}

Family family_of(const Group& group, std::span<const std::uint32_t> place_of) {
  Family family{.terms = group.terms};
  std::vector<Id> ids;
  std::size_t numbers = 0;
  for (const Step step : *group.form) {
    if (step.operation == input) {
      ids.push_back(next_variable(family, group, place_of));
    } else if (step.operation == constant) {
      ids.push_back(number_at(family, group, numbers++));
    } else {
      ids.push_back(family.graph.apply(step.operation, ids[step.a], ids[step.b]));
    }
  }
  family.root = ids.back();
  return family;
}

class Splitter {
 public:
  Splitter(const Graph& graph, std::span<const Id> point)
      : graph_(graph), reader_(graph), place_of_(graph.size()), kept_(graph.size()) {
    for (std::uint32_t k = 0; k < point.size(); ++k) place_of_[point[k]] = k;
  }

  // From the root down, so that a family's terms are as large as they can be.
  void find_families(Id root) {
    kept_[root] = 1;
    for (Id id = root + 1; id-- > 0;) {
      if (!kept_[id] || operand_count(graph_[id].operation) == 0) continue;
      if (is_sum(id)) {
        sums_.push_back(without_families(terms_of(id)));
        for (const Term term : sums_.back().terms) kept_[term.id] = 1;
      } else {
        kept_[graph_[id].a] = kept_[graph_[id].b] = 1;
      }
    }
  }

  bool found_any() const { return !split_.families.empty(); }

  Split copy_the_rest(Id root) {
    Graph& rest = split_.graph;
    std::vector<Id> copy(root + 1);
    for (Id id = 0; id <= root; ++id) {
      if (!kept_[id]) continue;
      const Node node = graph_[id];
      if (node.operation == constant) {
        copy[id] = rest.constant(node.value);
      } else if (node.operation == input) {
        copy[id] = split_.inputs.emplace_back(rest.input());
        split_.places.push_back(place_of_[id]);
      } else if (is_sum(id)) {
        copy[id] = sums_.back().totals;
        for (const Term term : sums_.back().terms)
          copy[id] = rest.apply(term.negative ? subtract : add, copy[id], copy[term.id]);
        sums_.pop_back();
      } else {
        copy[id] = rest.apply(node.operation, copy[node.a], copy[node.b]);
      }
    }
    split_.root = copy[root];
    return std::move(split_);
  }

 private:
  struct Sum {
    Id totals = Graph::zero;  ///< Of its families, in the new graph.
    std::vector<Term> terms;  ///< The others.
  };

  bool is_sum(Id id) const { return graph_[id].operation == add || graph_[id].operation == subtract; }

  std::vector<Term> terms_of(Id sum) const {
    std::vector<Term> terms;
    for (; is_sum(sum); sum = graph_[sum].a)
      terms.push_back({graph_[sum].b, graph_[sum].operation == subtract});
    terms.push_back({sum});
    std::ranges::reverse(terms);
    return terms;
  }

  Sum without_families(std::vector<Term> terms) {
    if (terms.size() < fewest_terms) return {.terms = std::move(terms)};
    std::unordered_map<Form, std::size_t, HashOfForm> known;
    std::vector<Group> groups(1);  // The first stays empty, for the terms that are too long.
    std::vector<std::size_t> group_of(terms.size());
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (!reader_.read(terms[k])) continue;
      const auto [entry, is_new] = known.try_emplace(reader_.form, groups.size());
      if (is_new) groups.push_back({&entry->first});
      Group& group = groups[group_of[k] = entry->second];
      ++group.terms;
      for (const Id variable : reader_.variables) group.variables.push_back(variable);
      for (const double number : reader_.numbers) group.numbers.push_back(number);
    }
    Sum sum;
    for (const Group& group : groups) {
      if (!group.is_family()) continue;
      split_.families.push_back(family_of(group, place_of_));
      sum.totals = split_.graph.apply(add, sum.totals, split_.inputs.emplace_back(split_.graph.input()));
    }
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (!groups[group_of[k]].is_family()) sum.terms.push_back(terms[k]);
    }
    return sum;
  }

  const Graph& graph_;
  TermReader reader_;
  std::vector<std::uint32_t> place_of_;
  std::vector<char> kept_;  ///< Whether a node is needed outside the families.
  std::vector<Sum> sums_;   ///< Those that are kept, the last node first.
  Split split_;
};

}  // namespace

std::optional<Split> split_into_families(const Graph& graph, Id root, std::span<const Id> point) {
  if (root < fewest_steps_in_all / 2) return {};
  Splitter splitter(graph, point);
  splitter.find_families(root);
  if (!splitter.found_any()) return {};
  Split split = splitter.copy_the_rest(root);
  if (split.graph.size() > root / 2) return {};
  return split;
}

}  // namespace thalweg::formula
