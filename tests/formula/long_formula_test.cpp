#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include <thalweg/base/random.hpp>
#include <thalweg/formula/evaluator.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

constexpr std::size_t size = 150;

std::string variable(std::size_t i) { return "x" + std::to_string(i); }

struct Derivatives {
  double value = 0;
  Vector gradient = Vector(size), product = Vector(size);
};

class LongFormula : public ::testing::Test {
 protected:
  LongFormula() {
    for (std::size_t i = 0; i < size; ++i) names_.push_back(variable(i));
    move();
  }

  void move() {
    for (double& part : x_) part = random_.uniform(0.3, 1);
    for (double& part : v_) part = random_.normal();
  }

  Derivatives of(Evaluator& evaluator) {
    Derivatives found;
    found.value = evaluator.value_and_gradient(x_, found.gradient);
    evaluator.hessian_product(x_, v_, found.product);
    return found;
  }

  Derivatives of(const std::string& text) {
    Evaluator evaluator(Formula(text), names_);
    return of(evaluator);
  }

  // One short formula at a time, which forms no family.
  Derivatives sum_of(const std::vector<std::string>& terms) {
    Derivatives sum;
    for (const std::string& term : terms) {
      const Derivatives part = of(term);
      sum.value += part.value;
      add_scaled(sum.gradient, 1, part.gradient);
      add_scaled(sum.product, 1, part.product);
    }
    return sum;
  }

  static std::string joined(const std::vector<std::string>& terms) {
    std::string text;
    for (const std::string& term : terms) text += term;
    return text;
  }

  static void expect_same(const Derivatives& found, const Derivatives& wanted) {
    EXPECT_NEAR(found.value, wanted.value, 1e-12 * std::abs(wanted.value));
    for (std::size_t i = 0; i < size; ++i) {
      EXPECT_NEAR(found.gradient[i], wanted.gradient[i], 1e-12 * max_abs(wanted.gradient)) << i;
      EXPECT_NEAR(found.product[i], wanted.product[i], 1e-12 * max_abs(wanted.product)) << i;
    }
  }

  // Variables in a row, scattered and shared; numbers that are common, rare, 0 and 1; and either sign.
  std::vector<std::string> alike_terms() {
    std::vector<std::string> terms;
    for (std::size_t i = 0; i + 1 < size; ++i) {
      const std::string a = variable(i), b = variable(i + 1), c = variable(random_.below(size)),
                        k = std::to_string(i % 9);
      const std::string sign = random_.below(2) == 0 ? "+" : "-";
      terms.push_back("+100*(" + b + "-" + a + "^2)^2");
      terms.push_back(sign + k + "*max(" + b + "," + c + ")/" + a);
      terms.push_back("+sin(" + c + sign + k + "*x0)*" + a + "^" + b);
      terms.push_back(sign + "exp(x3*x4)*(x5" + sign + k + ".5)^3");
      terms.push_back(sign + k);
    }
    return terms;
  }

  std::string random_term(int depth) {
    if (depth == 0) return variable(random_.below(size));
    const std::string left = random_term(depth - 1), right = random_term(depth - 1);
    const std::vector<std::string> calls{"sin(", "atan(", "tanh(", "abs(", "-("};
    return calls[random_.below(calls.size())] + left + "+-*"[random_.below(3)] + right + ")";
  }

  // Each V stands for a variable and each N for a number.
  std::string random_form(int depth) {
    if (depth == 0) return random_.below(3) == 0 ? "N" : "V";
    const std::vector<std::string> shapes{
        "(A+B)",     "(A-B)",          "(A*B)",      "(A-N*B)",     "(A/(2+B^2))",  "(-A)",
        "sin(A)^N",  "(1+A^2)^sin(B)", "N^tanh(A)",  "max(A,V)",    "min(V,B)",     "abs(A+V)",
        "cos(A)^33", "exp(atan(A))",   "log1p(A^2)", "sqrt(1+A^2)", "sin(A)^(40+N)"};
    const std::string a = random_form(depth - 1), b = random_form(depth - 1);
    std::string form;
    for (const char letter : shapes[random_.below(shapes.size())])
      form += letter == 'A' ? a : letter == 'B' ? b : std::string(1, letter);
    return form;
  }

  std::string filled(const std::string& form) {
    std::string term;
    for (const char letter : form) {
      term += letter == 'V'   ? variable(random_.below(size))
              : letter == 'N' ? std::to_string(1 + random_.below(3))
                              : std::string(1, letter);
    }
    return term;
  }

  Random random_{4};
  std::vector<std::string> names_;
  Vector x_ = Vector(size), v_ = Vector(size);
};

TEST_F(LongFormula, OfAlikeTermsHasTheirDerivatives) {
  const std::vector<std::string> terms = alike_terms();
  Evaluator whole(Formula(joined(terms)), names_);
  testing::on_every_instruction_set([&] {
    move();
    const Derivatives found = of(whole);
    expect_same(found, sum_of(terms));
    EXPECT_EQ(whole.value(x_), found.value);
  });
}

TEST_F(LongFormula, OfAnyOneFormHasTheDerivativesOfItsTerms) {
  for (int trial = 0; trial < 100; ++trial) {
    const std::string form = "V*" + random_form(1 + trial % 3);
    SCOPED_TRACE(form);
    std::vector<std::string> terms(100);
    for (std::string& term : terms) term = "+-"[random_.below(4) / 3] + filled(form) + "*x0";
    const Derivatives wanted = sum_of(terms);
    expect_same(of(joined(terms)), wanted);
    // A derivative is a long sum too.
    Evaluator slope(Formula(joined(terms)).derivative("x0"), names_);
    const Derivatives found = of(slope);
    EXPECT_NEAR(found.value, wanted.gradient[0], 1e-11 * max_abs(wanted.gradient));
    EXPECT_NEAR(dot(found.gradient, v_), wanted.product[0], 1e-11 * max_abs(wanted.product));
  }
}

TEST_F(LongFormula, OfUnlikeTermsHasTheirDerivatives) {
  std::vector<std::string> terms(200);
  for (std::string& term : terms) term = "+" + random_term(3);
  expect_same(of(joined(terms)), sum_of(terms));
}

// f = s t x₇ for two sums s and t, by the product rule.
TEST_F(LongFormula, JoinsItsSumsByTheChainRule) {
  const std::vector<std::string> first = alike_terms(), second = alike_terms();
  const std::vector<Derivatives> factors{sum_of(first), sum_of(second), of("x7")};
  Derivatives wanted{.value = factors[0].value * factors[1].value * factors[2].value};
  double relative_rate = 0;
  for (const Derivatives& factor : factors) relative_rate += dot(factor.gradient, v_) / factor.value;
  for (const Derivatives& factor : factors) {
    const double others = wanted.value / factor.value;
    add_scaled(wanted.gradient, others, factor.gradient);
    add_scaled(wanted.product, others, factor.product);
    add_scaled(wanted.product, others * (relative_rate - dot(factor.gradient, v_) / factor.value),
               factor.gradient);
  }
  Evaluator whole(Formula("(" + joined(first) + ")*(" + joined(second) + ")*x7"), names_);
  expect_same(of(whole), wanted);
  Matrix hessian(size, size);
  whole.hessian(x_, hessian);
  Derivatives by_rows = wanted;
  multiply(by_rows.product, hessian, v_);
  expect_same(by_rows, wanted);
}

TEST_F(LongFormula, KeepsZeroTimesInfinityAtZero) {
  std::string squares = "0", roots = "0";
  for (const std::string& name : names_) squares += "+" + name + "^2", roots += "+sqrt(" + name + ")";
  x_ = Vector(size);
  EXPECT_EQ(of("sqrt(" + squares + ")").gradient, Vector(size));
  EXPECT_EQ(of("max(1, " + roots + ")").gradient, Vector(size));
  EXPECT_EQ(of(roots).gradient, Vector(size, infinity));
  x_[9] = -1;
  EXPECT_TRUE(std::isnan(of(roots).value));
}

}  // namespace
}  // namespace thalweg
