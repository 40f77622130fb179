#pragma once

#include <cstdint>

#include <vector>

#include <thalweg/base/vector.hpp>

#include "formula/graph.hpp"

namespace thalweg::formula {

struct Term {
  Id id = 0;
  bool negative = false;
};

/// One operation of a form. Its operands are earlier steps, and the last step is the result.
struct Step {
  Operation operation : 8 = Operation::constant;
  std::uint32_t a : 12 = 0;
  std::uint32_t b : 12 = 0;

  bool operator==(const Step&) const = default;
};

/// Takes a term apart into its form, and the variables and numbers that fill it, in the order of their steps.
/// Each part of a sum gets a number as its factor, so that `a + 2*b`, `a - 3*b` and `a - b` have one form.
class TermReader {
 public:
  explicit TermReader(const Graph& graph) : graph_(graph), seen_(graph.size()) {}

  /// Returns false if the term is too long.
  bool read(Term term);

  std::vector<Step> form;
  std::vector<Id> variables;
  Vector numbers;

 private:
  struct Seen {
    std::uint32_t in_term = 0;
    std::uint32_t step = 0;
  };

  std::uint32_t visit(Id id);
  std::uint32_t visit_with_factor(Term term);
  std::uint32_t number(double value);
  std::uint32_t add_step(Operation operation, std::uint32_t a = 0, std::uint32_t b = 0);

  const Graph& graph_;
  std::vector<Seen> seen_;
  std::uint32_t terms_ = 0;
  std::uint32_t visits_ = 0;
};

}  // namespace thalweg::formula
