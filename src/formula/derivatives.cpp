#include "formula/derivatives.hpp"

namespace thalweg::formula {
namespace {

using enum Operation;
constexpr Id zero = Graph::zero;
constexpr Id one = Graph::one;

Id reciprocal(Graph& graph, Id x) { return graph.apply(divide, one, x); }
Id square(Graph& graph, Id x) { return graph.apply(multiply, x, x); }

// 1 where x > y, 0 where x < y, and a half on the kink, which agrees with a slope of 0 for abs at 0.
Id share_of_larger(Graph& graph, Id x, Id y) {
  const Id side = graph.apply(sign, graph.apply(subtract, x, y));
  return graph.apply(multiply, graph.constant(0.5), graph.apply(add, one, side));
}

// The derivative of a node by its operand a.
Id first_partial(Graph& graph, Id id) {
  const auto [operation, a, b, value] = graph[id];
  // clang-format off
  switch (operation) {
    case multiply:
    case chain:  return b;
    case divide: return reciprocal(graph, b);
    case power:  return graph.apply(chain, b, graph.apply(power, a, graph.apply(subtract, b, one)));
    case min:    return share_of_larger(graph, b, a);
    case max:    return share_of_larger(graph, a, b);
    case negate: return graph.constant(-1);
    case abs:    return graph.apply(sign, a);
    case sign:   return zero;
    case exp:    return id;
    case expm1:  return graph.apply(exp, a);
    case log:    return reciprocal(graph, a);
    case log1p:  return reciprocal(graph, graph.apply(add, one, a));
    case sqrt:   return graph.apply(divide, graph.constant(0.5), id);
    case sin:    return graph.apply(cos, a);
    case cos:    return graph.apply(negate, graph.apply(sin, a));
    case tan:    return graph.apply(add, one, square(graph, id));
    case atan:   return reciprocal(graph, graph.apply(add, one, square(graph, a)));
    case sinh:   return graph.apply(cosh, a);
    case cosh:   return graph.apply(sinh, a);
    // 1 - tanh² would round to nothing in the tails.
    case tanh:   return square(graph, reciprocal(graph, graph.apply(cosh, a)));
    default:     return one;
  }
  // clang-format on
}

// The derivative of a node by its operand b.
Id second_partial(Graph& graph, Id id) {
  const auto [operation, a, b, value] = graph[id];
  // clang-format off
  switch (operation) {
    case add:      return one;
    case subtract: return graph.constant(-1);
    case multiply:
    case chain:    return a;
    case divide:   return graph.apply(chain, id, graph.apply(negate, reciprocal(graph, b)));
    case power:    return graph.apply(chain, id, graph.apply(log, a));
    case min:      return share_of_larger(graph, a, b);
    case max:      return share_of_larger(graph, b, a);
    default:       return zero;
  }
  // clang-format on
}

void add_product(Graph& graph, Id& sum, Id x, Id y) { sum = graph.apply(add, sum, graph.apply(chain, x, y)); }

}  // namespace

std::vector<Id> gradient_of(Graph& graph, Id root, std::span<const Id> inputs) {
  const std::vector<char> varies = graph.depending_on(inputs);
  std::vector<Id> adjoint(graph.size(), zero);
  adjoint[root] = one;
  for (Id id = root + 1; id-- > 0;) {
    const Node node = graph[id];
    if (adjoint[id] == zero || operand_count(node.operation) == 0) continue;
    if (varies[node.a]) add_product(graph, adjoint[node.a], adjoint[id], first_partial(graph, id));
    if (varies[node.b]) add_product(graph, adjoint[node.b], adjoint[id], second_partial(graph, id));
  }
  std::vector<Id> gradient;
  for (const Id input : inputs) gradient.push_back(adjoint[input]);
  return gradient;
}

std::vector<Id> rates_of(Graph& graph, std::span<const Id> roots, std::span<const Id> inputs,
                         std::span<const Id> direction) {
  const std::vector<char> needed = graph.needed_by(roots);
  std::vector<Id> rate(needed.size(), zero);
  for (std::size_t k = 0; k < inputs.size(); ++k) rate[inputs[k]] = direction[k];
  for (Id id = 0; id < needed.size(); ++id) {
    const Node node = graph[id];
    if (!needed[id] || operand_count(node.operation) == 0) continue;
    if (rate[node.a] != zero) add_product(graph, rate[id], rate[node.a], first_partial(graph, id));
    if (rate[node.b] != zero) add_product(graph, rate[id], rate[node.b], second_partial(graph, id));
  }
  std::vector<Id> rates;
  for (const Id root : roots) rates.push_back(rate[root]);
  return rates;
}

}  // namespace thalweg::formula
