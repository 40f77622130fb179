#include <gmock/gmock.h>

#include <cmath>

#include <thalweg/base/random.hpp>
#include <thalweg/formula/batch_evaluator.hpp>
#include <thalweg/formula/evaluator.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

using ::testing::ElementsAre;

const std::vector<std::string> xy{"x", "y"};
const char* const every_operation[] = {
    "x+y-x*y",    "x/y",         "x^y",      "x^5*y^-3",   "x^1.5*y^-0.5", "2^x*y^40",   "min(x,y)^2",
    "max(x,y)^3", "-abs(x-y)^3", "exp(x*y)", "expm1(x*y)", "log(x+y)",     "log1p(x*y)", "sqrt(x+y)",
    "sin(x*y)",   "cos(x*y)",    "tan(x*y)", "atan(x/y)",  "sinh(x*y)",    "cosh(x*y)",  "tanh(x*y)",
    "x",          "y",           "3",        "x+y"};

Vector gradient_at(const char* text, const Vector& point) {
  Vector gradient(2);
  Evaluator(Formula(text), xy).value_and_gradient(point, gradient);
  return gradient;
}

void expect_close(double got, double wanted, double tolerance) {
  const double allowed = std::isfinite(wanted) ? tolerance * (1 + std::abs(wanted)) : 0;
  EXPECT_THAT(got, ::testing::NanSensitiveDoubleNear(wanted, allowed));
}

TEST(Derivatives, AgreeWithCentralDifferences) {
  constexpr double h = 1e-6;
  Random random(1);
  for (const char* text : every_operation) {
    SCOPED_TRACE(text);
    Evaluator evaluator(Formula(text), xy);
    for (int trial = 0; trial < 5; ++trial) {
      const Vector x{random.uniform(0.3, 1), random.uniform(0.3, 1)};
      const Vector gradient = gradient_at(text, x);
      Matrix hessian(2, 2);
      evaluator.hessian(x, hessian);
      for (std::size_t i = 0; i < 2; ++i) {
        Vector above = x, below = x;
        above[i] += h;
        below[i] -= h;
        expect_close(gradient[i], (evaluator.value(above) - evaluator.value(below)) / (2 * h), 1e-7);
        for (std::size_t j = 0; j < 2; ++j) {
          expect_close(hessian(i, j), (gradient_at(text, above)[j] - gradient_at(text, below)[j]) / (2 * h),
                       1e-7);
        }
      }
      expect_close(Evaluator(Formula(text).derivative("y"), xy).value(x), gradient[1], 1e-14);
    }
  }
}

TEST(Derivatives, LinearParametersAreFoundTogether) {
  const auto linear = [](const char* text) {
    return Formula(text).linear_among(std::vector<std::string>{"a", "b", "c"});
  };
  EXPECT_THAT(linear("a*exp(-b*x) + c/x"), ElementsAre(1, 0, 1));
  EXPECT_THAT(linear("(b + c)*a"), ElementsAre(1, 0, 0));
  EXPECT_THAT(linear("(a + b)*c"), ElementsAre(1, 1, 0));
  EXPECT_THAT(linear("a^2 + b/(1 + c) + c"), ElementsAre(0, 1, 0));
}

TEST(Derivatives, StayRightAtTheEdges) {
  EXPECT_THAT(gradient_at("x^y", {0, 1.7}), ElementsAre(0, 0));
  EXPECT_THAT(gradient_at("x^y", {0, 1}), ElementsAre(1, 0));
  EXPECT_THAT(gradient_at("sqrt(x) + y^2", {0, 3}), ElementsAre(infinity, 6));
  EXPECT_THAT(gradient_at("sqrt(-x) + y", {0, 3}), ElementsAre(-infinity, 1));
  EXPECT_THAT(gradient_at("max(sqrt(x), y)", {0, 3}), ElementsAre(0, 1));
  EXPECT_THAT(gradient_at("x*sqrt(x) + abs(y)", {0, 0}), ElementsAre(0, 0));
  EXPECT_THAT(gradient_at("max(x, y)", {2, 2}), ElementsAre(0.5, 0.5));
  EXPECT_THAT(gradient_at("y/(1 + exp(x))", {800, 1}), ElementsAre(0, 0));
  EXPECT_NEAR(gradient_at("tanh(x)", {30, 0})[0] / (4 * std::exp(-60)), 1, 1e-14);

  Matrix hessian(2, 2);
  Evaluator(Formula("sqrt(x) + y^2"), xy).hessian(Vector{0, 3}, hessian);
  EXPECT_THAT(Vector(hessian.values().begin(), hessian.values().end()), ElementsAre(-infinity, 0, 0, 2));
}

TEST(Evaluator, NeverHidesAValueOutsideTheDomain) {
  for (const char* text : {"0*log(x)", "min(log(x), y)", "max(y, sqrt(x))", "x^0.3"}) {
    EXPECT_TRUE(std::isnan(Evaluator(Formula(text), xy).value(Vector{-1, 1}))) << text;
  }
}

TEST(Evaluator, TakesThousandsOfTerms) {
  constexpr std::size_t size = 2000;
  std::vector<std::string> names{"x0"};
  std::string text = "0";
  for (std::size_t i = 1; i < size; ++i) {
    names.push_back("x" + std::to_string(i));
    text += "+100*(" + names[i] + "-" + names[i - 1] + "^2)^2+(1-" + names[i - 1] + ")^2";
  }
  Evaluator rosenbrock(Formula(text), names);
  EXPECT_EQ(rosenbrock.value(Vector(size, 0)), size - 1);
  Matrix hessian(size, size);
  rosenbrock.hessian(Vector(size, 1), hessian);
  for (std::size_t i = 1; i + 2 < size; ++i) {
    ASSERT_THAT((Vector{hessian(i, i - 1), hessian(i, i), hessian(i, i + 1), hessian(i, i + 2)}),
                ElementsAre(-400, 1002, -400, 0));
  }
}

// x is a scalar and y a column that crosses zero, over more than a block and a ragged last vector.
void compare_batch_with_points(const char* text) {
  SCOPED_TRACE(text);
  constexpr std::size_t rows = 275, skipped = 3;
  const Vector x{0.7}, direction{0.5, -2};
  Vector y(skipped + rows), values(rows), values_alone(rows), second(rows), gradient(2), product(2);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = (static_cast<double>(i) - 20) / 128;
  const ConstSpan columns[] = {y};
  const Batch batch{x, columns, skipped};
  Matrix slopes(2, rows);
  BatchEvaluator evaluator(Formula(text), {.scalars = {"x"}, .columns = {"y"}, .varied = xy});
  evaluator.values(batch, values_alone);
  evaluator.values_and_slopes(batch, values, slopes.view());
  evaluator.bends_and_slopes(batch, direction, second, slopes.view());
  Evaluator reference(Formula(text), xy);
  for (std::size_t i = 0; i < rows; ++i) {
    const Vector point{x[0], y[skipped + i]};
    expect_close(values[i], reference.value_and_gradient(point, gradient), 1e-13);
    expect_close(values_alone[i], values[i], 0);
    for (std::size_t k = 0; k < 2; ++k) expect_close(slopes(k, i), gradient[k], 1e-13);
    if (point[1] <= 0) continue;
    reference.hessian_product(point, direction, product);
    expect_close(second[i], direction[0] * product[0] + direction[1] * product[1], 1e-11);
  }
}

TEST(BatchEvaluator, AgreesWithSinglePointsOnEveryInstructionSet) {
  testing::on_every_instruction_set([] {
    for (const char* text : every_operation) compare_batch_with_points(text);
    for (const char* text : {"y^x", "sqrt(y)*x", "min(log(y), x)", "max(log(y), x)"})
      compare_batch_with_points(text);
  });
}

}  // namespace
}  // namespace thalweg
