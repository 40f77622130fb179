// Above 300 parameters the check has only products with the Hessian.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <string>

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
