#include "formula/graph.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <thalweg/base/random.hpp>

namespace thalweg::formula {
namespace {

constexpr std::size_t first_bucket_count = 64;
// Repeated squaring loses about one unit in the last place for every two of the exponent.
constexpr double largest_multiplied_power = 32;

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

bool same(const Node& x, const Node& y) {
  return x.operation == y.operation && x.a == y.a && x.b == y.b && bits_of(x.value) == bits_of(y.value);
}

std::uint64_t hash_of(const Node& node) {
  const std::uint64_t operands = std::uint64_t{node.a} << 35 | std::uint64_t{node.b} << 6;
  return Random((operands | static_cast<std::uint64_t>(node.operation)) ^ bits_of(node.value))();
}

}  // namespace

Graph::Graph() : buckets_(first_bucket_count, vacant) {
  constant(0);
  constant(1);
}

void Graph::reserve(std::size_t nodes) {
  nodes_.reserve(nodes);
  first_users_.reserve(nodes);
}

// Adding zero turns -0 into 0.
Id Graph::constant(double value) { return find_or_add_by_hash({.value = value + 0.0}); }

Id Graph::input() { return append({Operation::input, size(), size()}); }

std::vector<Id> Graph::inputs(std::size_t count) {
  std::vector<Id> ids(count);
  for (Id& id : ids) id = input();
  return ids;
}

Id Graph::apply(Operation operation, Id a, Id b) {
  if (is_constant(a) && is_constant(b)) return constant(compute(operation, nodes_[a].value, nodes_[b].value));
  const bool is_product = operation == Operation::multiply || operation == Operation::chain;
  if (is_product && (is_constant(b) || (b < a && !is_constant(a)))) std::swap(a, b);
  const auto simpler = is_product ? simpler_product(operation, a, b) : simpler_form(operation, a, b);
  return simpler ? *simpler : find_or_add({operation, a, b});
}

std::optional<Id> Graph::simpler_form(Operation operation, Id a, Id b) {
  using enum Operation;
  const Node right = nodes_[b];
  if (operation == add || operation == subtract) {
    if (b == zero) return a;
    if (a == zero) return operation == add ? b : apply(negate, b);
    if (right.operation == negate) return apply(operation == add ? subtract : add, a, right.a);
  }
  if (operation == negate && right.operation == negate) return right.a;
  if (operation == divide && b == one) return a;
  if (operation == power && is_constant(b)) return simpler_power(a, right.value);
  return {};
}

// A constant factor is `a`. The user's 0*x stays, since it is NaN where x is.
std::optional<Id> Graph::simpler_product(Operation operation, Id a, Id b) {
  if (!is_constant(a)) return {};
  const double factor = nodes_[a].value;
  if (factor == 1) return b;
  if (factor == -1) return apply(Operation::negate, b);
  if (operation == Operation::multiply || !std::isfinite(factor)) return {};
  return factor == 0 ? zero : apply(Operation::multiply, a, b);
}

std::optional<Id> Graph::simpler_power(Id base, double exponent) {
  using enum Operation;
  if (exponent == 0.5) return apply(sqrt, base);
  if (exponent == -0.5) return apply(divide, one, apply(sqrt, base));
  if (exponent != std::round(exponent) || std::abs(exponent) > largest_multiplied_power) return {};
  Id product = one;
  for (auto rest = static_cast<unsigned>(std::abs(exponent)); rest > 0; rest /= 2) {
    if (rest % 2 == 1) product = apply(multiply, product, base);
    if (rest > 1) base = apply(multiply, base, base);
  }
  return exponent < 0 ? apply(divide, one, product) : product;
}

Id& Graph::bucket_of(const Node& node) {
  const std::size_t mask = buckets_.size() - 1;
  std::size_t at = hash_of(node) & mask;
  while (buckets_[at] != vacant && !same(nodes_[buckets_[at]], node)) at = (at + 1) & mask;
  return buckets_[at];
}

Id Graph::find_or_add(const Node& node) {
  for (Id& user : first_users_[std::max(node.a, node.b)]) {
    if (user == vacant) {
      user = size();
      return append(node);
    }
    if (same(nodes_[user], node)) return user;
  }
  return find_or_add_by_hash(node);
}

Id Graph::find_or_add_by_hash(const Node& node) {
  if (2 * hashed_ >= buckets_.size()) {
    for (const Id id : std::exchange(buckets_, std::vector<Id>(4 * buckets_.size(), vacant))) {
      if (id != vacant) bucket_of(nodes_[id]) = id;
    }
  }
  Id& bucket = bucket_of(node);
  if (bucket == vacant) {
    bucket = append(node);
    ++hashed_;
  }
  return bucket;
}

Id Graph::append(const Node& node) {
  nodes_.push_back(node);
  first_users_.push_back({vacant, vacant});
  return size() - 1;
}

std::vector<char> Graph::needed_by(std::span<const Id> roots) const {
  std::vector<char> needed(size());
  for (const Id root : roots) needed[root] = 1;
  for (Id id = size(); id-- > 0;) {
    if (needed[id] && operand_count(nodes_[id].operation) > 0)
      needed[nodes_[id].a] = needed[nodes_[id].b] = 1;
  }
  return needed;
}

std::vector<char> Graph::depending_on(std::span<const Id> inputs) const {
  std::vector<char> depends(size());
  for (const Id input : inputs) depends[input] = 1;
  for (Id id = 0; id < size(); ++id) {
    if (operand_count(nodes_[id].operation) > 0) depends[id] = depends[nodes_[id].a] | depends[nodes_[id].b];
  }
  return depends;
}

}  // namespace thalweg::formula
