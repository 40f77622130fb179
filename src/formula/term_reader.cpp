#include "formula/term_reader.hpp"

namespace thalweg::formula {
namespace {

using enum Operation;

// This bounds the recursion. Each visit adds at most three steps, so their numbers fit in a Step.
constexpr std::uint32_t most_visits = 1000;

}  // namespace

bool TermReader::read(Term term) {
  ++terms_;
  visits_ = 0;
  form.clear();
  variables.clear();
  numbers.clear();
  visit_with_factor(term);
  return visits_ <= most_visits;
}

std::uint32_t TermReader::visit(Id id) {
  if (++visits_ > most_visits) return 0;
  const Node node = graph_[id];
  if (node.operation == constant) return number(node.value);
  if (seen_[id].in_term == terms_) return seen_[id].step;
  std::uint32_t step = 0;
  if (node.operation == input) {
    variables.push_back(id);
    step = add_step(input);
  } else if (const std::uint32_t a = visit(node.a); node.operation == add || node.operation == subtract) {
    step = add_step(add, a, visit_with_factor({node.b, node.operation == subtract}));
  } else {
    step = add_step(node.operation, a, node.b == node.a ? a : visit(node.b));
  }
  seen_[id] = {terms_, step};
  return step;
}

// Moving a sign into a factor, or multiplying by 1, changes no bit of the result.
std::uint32_t TermReader::visit_with_factor(Term term) {
  const double sign = term.negative ? -1 : 1;
  const Node node = graph_[term.id];
  if (node.operation == constant) return number(sign * node.value);
  const bool has_factor = node.operation == multiply && graph_[node.a].operation == constant;
  const std::uint32_t factor = number(has_factor ? sign * graph_[node.a].value : sign);
  return add_step(multiply, factor, visit(has_factor ? node.b : term.id));
}

std::uint32_t TermReader::number(double value) {
  numbers.push_back(value);
  return add_step(constant);
}

std::uint32_t TermReader::add_step(Operation operation, std::uint32_t a, std::uint32_t b) {
  constexpr std::uint32_t mask = 0xFFF;
  form.push_back({operation, a & mask, b & mask});
  return static_cast<std::uint32_t>(form.size() - 1);
}

}  // namespace thalweg::formula
