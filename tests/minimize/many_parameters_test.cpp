// Above 300 parameters the check has only products with the Hessian.
#include <gmock/gmock.h>

#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <thread>

#include <thalweg/base/random.hpp>
#include <thalweg/minimize/minimize.hpp>

#include "support/objectives.hpp"

namespace thalweg {
namespace {

using testing::Given;
using ::testing::HasSubstr;

constexpr std::size_t size = 400;

// The head is in x and y, or in them and z. The other parameters make a bowl.
Result beside_a_bowl(const std::string& head, Vector start, Given given) {
  std::string formula = head;
  for (std::size_t i = start.size(); i < size; ++i)
    formula += "+" + std::to_string(1 + i % 5) + "*(w" + std::to_string(i) + "-1)^2";
  start.resize(size);
  return minimize(with_only(given, testing::formula_loss(formula)), start);
}

class ManyParameters : public ::testing::TestWithParam<Given> {};
INSTANTIATE_TEST_SUITE_P(Derivatives, ManyParameters, ::testing::Values(Given::hessian, Given::gradient));

TEST_P(ManyParameters, ATailIsNoMinimum) {
  for (const char* head : {"1+x^2+exp(-y)", "(x-y)^2+exp(-x-y)", "5+(x-2*y)^2+1/(1+x^2)",
                           "log1p(exp(-x-y))+log1p(exp(y-2*x))+log1p(exp(x-3*y))"}) {
    const Result result = beside_a_bowl(head, {1, 0.5}, GetParam());
    EXPECT_EQ(result.outcome, Outcome::stalled) << head << result.message;
  }
}

TEST_P(ManyParameters, ALossWithoutABottomIsNoMinimum) {
  for (const char* head : {"x^2-y^4", "x^2+y^3", "(x-y)^2+x/1000"}) {
    const Result result = beside_a_bowl(head, {1, 0}, GetParam());
    EXPECT_NE(result.outcome, Outcome::converged) << head << result.message;
    EXPECT_LT(result.loss, -1e6) << head;
  }
}

TEST_P(ManyParameters, ASaddleWithoutCurvatureIsLeft) {
  const Result result = beside_a_bowl("(x*y*z-1)^2", {0, 0, 0}, GetParam());
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_LT(result.loss, 1e-20);
  EXPECT_THAT(result.message, HasSubstr("open"));
}

TEST_P(ManyParameters, AGentleMinimumBesideASteepWallIsOne) {
  const Result result = beside_a_bowl("(x-y)^2+exp(-x)+1e-5*x", {1, 0}, GetParam());
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_NEAR(result.parameters[0], std::log(1e5), 1e-5);
}

TEST_P(ManyParameters, ATailIsFoundFromItsEnd) {
  std::string formula = "1+exp(-x)";
  for (std::size_t i = 1; i < size; ++i) formula += "+(w" + std::to_string(i) + "-66)^2";
  const Result result = minimize(with_only(GetParam(), testing::formula_loss(formula)), Vector(size, 66));
  EXPECT_EQ(result.outcome, Outcome::stalled) << result.message;
}

const Objective one_steep_side{.loss_and_gradient = [](ConstSpan x, Span gradient) {
  double loss = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    loss += std::exp(x[i]) - 2 * x[i];
    gradient[i] = std::exp(x[i]) - 2;
  }
  return loss;
}};

TEST(ManyParametersCheck, AStartFarUpASteepSideMakesNoTail) {
  const Result result = minimize(one_steep_side, Vector(size, 40));
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_NEAR(result.parameters[0], std::log(2), 1e-6);
}

TEST(ManyParametersCheck, BoundsThatHoldEverythingLeaveNothingOpen) {
  const Result result =
      minimize(one_steep_side, Vector(size, 2), {.bounds = {Vector(size, 1), Vector(size, 3)}});
  EXPECT_EQ(result.outcome, Outcome::converged);
  EXPECT_THAT(result.message, ::testing::Not(HasSubstr("open")));
}

// A straight column past its buckling load. Of its curvatures only the least, about -5e-4, is negative.
double column(ConstSpan x, Span gradient) {
  const double load = 1.5 * std::pow(std::numbers::pi / static_cast<double>(x.size() + 1), 2);
  double loss = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double bend = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < x.size() ? x[i + 1] : 0);
    loss += x[i] * bend / 2 + load * (std::cos(x[i]) - 1);
    gradient[i] = bend - load * std::sin(x[i]);
  }
  return loss;
}

TEST(ManyParametersCheck, TheDiagnosisShowsASaddleThatTheCheckFound) {
  const Result result =
      minimize({.loss_and_gradient = column}, Vector(100), {.stop = {.gradient_tolerance = 1e-6}});
  EXPECT_EQ(result.outcome, Outcome::stopped);
  EXPECT_NEAR(result.diagnosis.value().curvature.min, -4.84e-4, 1e-5);
}

TEST(ManyParametersCheck, AnInterruptionBreaksItOff) {
  int calls = 0;
  const Objective slow{.loss_and_gradient = [&](ConstSpan x, Span gradient) {
    if (++calls > 100) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return column(x, gradient);
  }};
  const Result result = minimize(slow, Vector(size), {.interrupted = [&] { return calls > 100; }});
  EXPECT_EQ(result.outcome, Outcome::stopped);
  EXPECT_EQ(result.stopped_by, StoppedBy::interrupt);
  EXPECT_THAT(result.message, HasSubstr("not checked"));
  EXPECT_LT(calls, 150);
}

TEST(Default, EvensOutColumnsInManyUnits) {
  constexpr std::size_t n = 120, rows = 4 * n;
  Random random(1);
  Vector units(n);
  for (double& unit : units) unit = std::pow(10, random.uniform(-1, 1));
  std::vector<Vector> table(rows, units);
  for (Vector& row : table) {
    for (double& cell : row) cell *= random.normal();
  }
  const Objective objective{.loss_and_gradient = [&](ConstSpan x, Span gradient) {
    std::ranges::fill(gradient, 0);
    double loss = 0;
    for (const Vector& row : table) {
      const double miss = std::inner_product(row.begin(), row.end(), x.begin(), -1.0);
      loss += miss * miss / 2;
      for (std::size_t i = 0; i < n; ++i) gradient[i] += miss * row[i];
    }
    return loss;
  }};
  const Result result = minimize(objective, Vector(n));
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_LT(result.steps, 150U);
}

TEST(Default, CopiesOfOneProblemCostAboutTheStepsOfOne) {
  std::string formula = "0";
  Vector start;
  for (std::size_t i = 0; i < size; i += 2) {
    const std::string x = "x" + std::to_string(i), y = "y" + std::to_string(i);
    formula += "+(1-" + x + ")^2+100*(" + y + "-" + x + "^2)^2";
    start.insert(start.end(), {-4, -1});
  }
  const Result result = minimize(testing::formula_loss(formula), start);
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_LT(result.steps, 80U);
}

// Curvatures from 1 to 1e8 in a mirrored basis, which no choice of units evens out.
TEST(Default, ACrawlHandsOverToDenseSteps) {
  constexpr std::size_t n = 320;
  Vector curvatures(n);
  for (std::size_t i = 0; i < n; ++i) curvatures[i] = std::pow(1e8, static_cast<double>(i) / n);
  const auto mirror = [](Span v) {
    const double shift = 2 * std::reduce(v.begin(), v.end()) / n;
    for (double& part : v) part -= shift;
  };
  const Objective objective{.loss_and_gradient = [&](ConstSpan x, Span gradient) {
    for (std::size_t i = 0; i < n; ++i) gradient[i] = x[i] - 1;
    mirror(gradient);
    double loss = 0;
    for (std::size_t i = 0; i < n; ++i) {
      loss += curvatures[i] * gradient[i] * gradient[i] / 2;
      gradient[i] *= curvatures[i];
    }
    mirror(gradient);
    return loss;
  }};
  const Result result = minimize(objective, Vector(n, 2));
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_LT(result.steps, 5000U);
  for (const double value : result.parameters) ASSERT_NEAR(value, 1, 1e-6);
}

}  // namespace
}  // namespace thalweg
