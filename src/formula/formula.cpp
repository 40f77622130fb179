#include <thalweg/formula/formula.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <thalweg/base/vector.hpp>
#include <thalweg/base/wording.hpp>

#include "formula/derivatives.hpp"
#include "formula/parsed.hpp"

namespace thalweg {
namespace {

using formula::Graph;
using formula::Id;
using formula::Node;
using formula::Operation;
using formula::Parsed;

std::shared_ptr<Parsed> unparsed(std::string_view text) {
  if (text.size() > Formula::max_bytes) {
    throw Error(fmt::format("The formula has {}, and the limit is {}.", counted(text.size(), "byte"),
                            counted(Formula::max_bytes, "byte")));
  }
  auto parsed = std::make_shared<Parsed>();
  parsed->text = text;
  parsed->graph.reserve(text.size() / 3);
  parsed->variables.reserve(text.size() / 16);
  return parsed;
}

// The formula at `root`, with those of the candidates that it needs as its variables.
Formula part(const std::shared_ptr<Parsed>& parsed, Id root, std::vector<std::string> candidates) {
  const std::vector<char> needed = parsed->graph.needed_by({&root, 1});
  std::erase_if(candidates, [&](const std::string& name) { return !needed[parsed->input_of(name)]; });
  return Parsed::formula(parsed, root, std::move(candidates));
}

// Infinite for what is no polynomial.
double degree_of(const Graph& graph, const Node& node, double of_a, double of_b) {
  using enum Operation;
  if (of_a == 0 && of_b == 0) return 0;
  if (node.operation == add || node.operation == subtract || node.operation == negate)
    return std::max(of_a, of_b);
  if (node.operation == multiply || node.operation == chain) return of_a + of_b;
  if (node.operation == divide && of_b == 0) return of_a;
  const double exponent = graph[node.b].value;
  if (node.operation == power && exponent > 0 && exponent == std::round(exponent)) return of_a * exponent;
  return infinity;
}

}  // namespace

Formula::Formula(std::string_view text) {
  const std::shared_ptr<Parsed> parsed = unparsed(text);
  formula::Side side = std::move(formula::parse(*parsed, 1).front());
  *this = Formula(parsed, side.root, std::move(side.variables));
}

Formula::Formula(std::shared_ptr<const Parsed> parsed, Id root, std::vector<std::string> variables)
    : parsed_(std::move(parsed)), root_(root), variables_(std::move(variables)) {}

const std::string& Formula::text() const { return parsed_->text; }

bool Formula::uses(std::string_view variable) const {
  if (variables_.size() == parsed_->variables.size()) return parsed_->input_of(variable) != Graph::zero;
  return std::ranges::find(variables_, variable) != variables_.end();
}

Place Formula::place_of(std::string_view variable) const {
  const auto found = parsed_->variables.find(variable);
  return found == parsed_->variables.end() ? Place{} : parsed_->place(found->second.first_use);
}

bool Formula::is_polynomial(std::span<const std::string> in, int degree) const {
  const Graph& graph = parsed_->graph;
  Vector degrees(graph.size());
  for (const std::string& name : in) {
    if (const Id input = parsed_->input_of(name); input != Graph::zero) degrees[input] = 1;
  }
  for (Id id = 0; id <= root_; ++id) {
    const Node node = graph[id];
    if (operand_count(node.operation) > 0)
      degrees[id] = degree_of(graph, node, degrees[node.a], degrees[node.b]);
  }
  return degrees[root_] <= degree;
}

std::vector<char> Formula::linear_among(std::span<const std::string> names) const {
  using enum Operation;
  const Graph& graph = parsed_->graph;
  const std::vector<char> needed = graph.needed_by({&root_, 1});
  std::vector<Id> curved;  // Nodes in which the formula is not linear, nor in anything under them.
  for (Id id = 0; id <= root_; ++id) {
    const Node node = graph[id];
    if (!needed[id] || operand_count(node.operation) == 0) continue;
    if (degree_of(graph, node, 1, 0) > 1) curved.push_back(node.a);
    if (degree_of(graph, node, 0, 1) > 1) curved.push_back(node.b);
  }
  std::vector<char> struck = graph.needed_by(curved);
  const std::size_t none = names.size();
  std::vector<std::size_t> earliest(graph.size(), none);  // Of the names under a node that are not struck.
  std::vector<Id> inputs(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) {
    inputs[k] = parsed_->input_of(names[k]);
    if (inputs[k] != Graph::zero && !struck[inputs[k]]) earliest[inputs[k]] = k;
  }
  for (Id id = 0; id <= root_; ++id) {
    const Node node = graph[id];
    if (!needed[id] || operand_count(node.operation) == 0) continue;
    const auto [sooner, later] = std::minmax(earliest[node.a], earliest[node.b]);
    const bool clash = later != none && degree_of(graph, node, 1, 1) > 1;
    if (clash) curved.push_back(earliest[node.b] == later ? node.b : node.a);
    earliest[id] = sooner;
  }
  struck = graph.needed_by(curved);
  std::vector<char> linear;
  for (const Id input : inputs) linear.push_back(input == Graph::zero || !struck[input] ? 1 : 0);
  return linear;
}

bool Formula::is_smooth() const {
  using enum Operation;
  const std::vector<char> needed = parsed_->graph.needed_by({&root_, 1});
  for (Id id = 0; id <= root_; ++id) {
    const Operation operation = parsed_->graph[id].operation;
    if (needed[id] && (operation == abs || operation == min || operation == max || operation == sign))
      return false;
  }
  return true;
}

Formula Formula::size_of_terms() const {
  using enum Operation;
  const auto parsed = std::make_shared<Parsed>(*parsed_);
  Graph& graph = parsed->graph;
  Vector times(root_ + 1);  // How often each node is added up, with either sign.
  times[root_] = 1;
  Id squares = Graph::zero;
  for (Id id = root_ + 1; id-- > 0;) {
    if (times[id] == 0) continue;
    const Node node = graph[id];
    if (node.operation == add || node.operation == subtract || node.operation == negate) {
      times[node.a] += times[id];
      if (node.operation != negate) times[node.b] += times[id];
    } else {
      const Id square = graph.apply(multiply, id, id);
      squares = graph.apply(add, squares, graph.apply(multiply, graph.constant(times[id]), square));
    }
  }
  return part(parsed, graph.apply(sqrt, squares), variables_);
}

Formula Formula::derivative(std::string_view variable) const {
  if (!uses(variable)) return {parsed_, Graph::zero, {}};
  const auto parsed = std::make_shared<Parsed>(*parsed_);
  const Id input = parsed->input_of(variable);
  return part(parsed, gradient_of(parsed->graph, root_, {&input, 1}).front(), variables_);
}

Equation parse_equation(std::string_view text) {
  const std::shared_ptr<Parsed> parsed = unparsed(text);
  const std::vector<formula::Side> sides = formula::parse(*parsed, 2);
  const formula::Side& left = sides.front();
  const formula::Side& right = sides.back();
  std::vector<std::string> variables = left.variables;
  for (const std::string& name : right.variables) {
    if (parsed->variables[name].first_use.begin >= right.extent.begin) variables.push_back(name);
  }
  const Id difference = parsed->graph.apply(Operation::subtract, left.root, right.root);
  return {.left = Parsed::formula(parsed, left.root, left.variables),
          .right = Parsed::formula(parsed, right.root, right.variables),
          .difference = Parsed::formula(parsed, difference, std::move(variables)),
          .left_text = parsed->text.substr(left.extent.begin, left.extent.size),
          .right_text = parsed->text.substr(right.extent.begin, right.extent.size)};
}

double constant_value(std::string_view text) {
  const Formula constant(text);
  if (!constant.variables().empty()) {
    const std::string& name = constant.variables().front();
    throw Error(fmt::format("A number is needed here, but '{}' has no value.", name),
                constant.place_of(name));
  }
  return Parsed::of(constant).graph[Parsed::root_of(constant)].value;
}

}  // namespace thalweg
