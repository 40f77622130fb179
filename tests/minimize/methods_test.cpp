#include <gmock/gmock.h>

#include <cmath>

#include <thalweg/base/random.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/minimize/minimize.hpp>

#include "support/mgh_problems.hpp"
#include "support/objectives.hpp"

namespace thalweg {
namespace {

using ::testing::DoubleNear;
using testing::formula_loss;
using testing::Given;
using ::testing::Pointwise;
using testing::with_only;

TEST(EveryMethod, FindsTheMinimumOfEachEasyProblemWithNoTuning) {
  struct Problem {
    const char* formula;
    Vector start;
    Vector minimum;
    Bounds bounds;
  };
  const std::vector<Problem> problems{
      {"(x-2)^2+5*(y-1)^2", {-2, 3}, {2, 1}},
      {"x^2+x*y+y^2", {3, 1}, {0, 0}},
      {"10*(x^2-y)^2+(1-x)^2", {-1.2, 1}, {1, 1}},
      {"x-2*log(x)+cosh(y-1)", {5, 0}, {2, 1}},
      {"(x-3)^2+(y-x)^2", {0.5, -1}, {1, 1}, {{-5, -5}, {1, 5}}},
  };
  for (const Method& method : methods()) {
    for (const Problem& problem : problems) {
      for (const Given given : testing::all_given) {
        const Result result = minimize(with_only(given, formula_loss(problem.formula)), problem.start,
                                       {.method = std::string(method.name), .bounds = problem.bounds});
        SCOPED_TRACE(fmt::format("{} on {}: {}", method.name, problem.formula, result.message));
        EXPECT_EQ(result.outcome, Outcome::converged);
        EXPECT_THAT(result.parameters, Pointwise(DoubleNear(2e-5), problem.minimum));
      }
    }
  }
}

// A method may fail on these, or end in another valley, but must know it.
TEST(EveryMethod, ClaimsOnlyTrueMinimaOfTheStandardProblems) {
  for (const testing::MghProblem& problem : testing::mgh_problems()) {
    const Objective objective = problem.objective();
    for (const Method& method : methods()) {
      const Result result =
          minimize(objective, problem.start, {.method = std::string(method.name), .stop = {.steps = 400}});
      SCOPED_TRACE(fmt::format("{} on {}: {}", method.name, problem.name, result.message));
      EXPECT_NE(result.outcome, Outcome::unbounded);
      if (result.outcome != Outcome::converged || problem.is_minimum(result.loss)) continue;
      EXPECT_GE(minimize(objective, result.parameters).loss, result.loss - 1e-9 * result.start_loss);
    }
  }
}

TEST(Default, SolvesTheStandardProblemsFromAnyDerivatives) {
  const auto problems = testing::mgh_problems();
  ASSERT_EQ(problems.size(), 35U);
  for (const testing::MghProblem& problem : problems) {
    for (const Given given : testing::all_given) {
      const Result result = minimize(with_only(given, problem.objective()), problem.start);
      EXPECT_EQ(result.outcome, Outcome::converged) << problem.name << ": " << result.message;
      EXPECT_TRUE(problem.is_minimum(result.loss)) << problem.name << ": " << result.loss;
    }
  }
}

TEST(Default, SolvesTheStandardProblemsInAnyUnits) {
  for (const testing::MghProblem& problem : testing::mgh_problems()) {
    const Objective plain = problem.objective();
    for (const double factor : {1e-12, 1.0, 1e12}) {
      for (const auto& [even, odd] :
           {std::pair(1.0, 1.0), {1e6, 1e6}, {1e-6, 1e-6}, {1e6, 1e-6}, {1e-6, 1e6}}) {
        Vector units, start = problem.start;
        for (double& value : start) value *= units.emplace_back(units.size() % 2 == 0 ? even : odd);
        const Result result = minimize(testing::rescaled(plain, factor, units), start);
        SCOPED_TRACE(
            fmt::format("{} times {} in units {}, {}: {}", problem.name, factor, even, odd, result.message));
        EXPECT_EQ(result.outcome, Outcome::converged);
        EXPECT_TRUE(problem.is_minimum(result.loss / factor)) << result.loss / factor;
      }
    }
  }
}

Objective many_valleys() {
  return {.loss_and_gradient = [](ConstSpan x, Span gradient) {
    double loss = 0;
    for (std::size_t i = 0; i < x.size(); i += 2) {
      const double across = x[i + 1] - x[i] * x[i], along = 1 - x[i], depth = 20 + static_cast<double>(i % 7);
      loss += depth * across * across + along * along;
      gradient[i] = -4 * depth * across * x[i] - 2 * along;
      gradient[i + 1] = 2 * depth * across;
    }
    return loss;
  }};
}

TEST(Default, SolvesManyParametersInMixedUnitsAndSaysWhatTheCheckCovered) {
  for (const std::size_t n : {120, 1000}) {
    for (const double spread : {1.0, 1e3}) {
      Vector units(n), start(n);
      for (std::size_t i = 0; i < n; ++i)
        start[i] = 0.3 * (units[i] = std::pow(spread, static_cast<double>(i % 3) - 1));
      const Result result = minimize(testing::rescaled(many_valleys(), 1, units), start);
      ASSERT_EQ(result.outcome, Outcome::converged) << n << " " << spread << result.message;
      for (std::size_t i = 0; i < n; ++i) ASSERT_NEAR(result.parameters[i] / units[i], 1, 1e-6);
      EXPECT_EQ(result.message.find("budget") != std::string::npos, n > 300);
    }
  }
}

TEST(Default, EvensOutAHessianWhoseDiagonalDominates) {
  const Objective objective{.loss_and_gradient = [](ConstSpan x, Span gradient) {
    double loss = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double weight = 1 + static_cast<double>(i) / 2;
      loss += weight * std::cosh(x[i] - 1);
      gradient[i] = weight * std::sinh(x[i] - 1);
    }
    return loss;
  }};
  const Result result = minimize(objective, Vector(1000));
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  for (const double value : result.parameters) ASSERT_NEAR(value, 1, 1e-6);
  EXPECT_LT(result.steps, 20U);
}

// The rounding of 30,000 additions is many times that of one, and must not pass for a way down.
TEST(Default, ConvergesOnALongSumOfManyParameters) {
  constexpr std::size_t size = 400, terms = 30'000;
  const Objective objective{.loss_and_gradient = [](ConstSpan x, Span gradient) {
    Random random(1);
    std::ranges::fill(gradient, 0);
    double loss = 0;
    for (std::size_t k = 0; k < terms; ++k) {
      const std::size_t i = random.below(size), j = random.below(size);
      const double miss = x[i] + x[j] / 2 - random.uniform(-1, 2);
      loss += miss * miss;
      gradient[i] += 2 * miss;
      gradient[j] += miss;
    }
    return loss;
  }};
  const Result result = minimize(objective, Vector(size));
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_LT(result.evaluations, 200U);
}

TEST(Default, MovesOffASaddleAmongManyParameters) {
  const Objective objective{.loss_and_gradient = [](ConstSpan x, Span gradient) {
    double loss = std::pow(x[0], 4) - 2 * x[0] * x[0];
    gradient[0] = 4 * std::pow(x[0], 3) - 4 * x[0];
    for (std::size_t i = 1; i < x.size(); ++i) loss += (gradient[i] = x[i] - 1) * (x[i] - 1) / 2;
    return loss;
  }};
  const Result result = minimize(objective, Vector(2000));
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_NEAR(result.loss, -1, 1e-10);
}

TEST(Lbfgs, GivesTheSameBitsEachTimeOnAllThreads) {
  const Vector start(40000, -1);
  const Options options{.method = "lbfgs", .stop = {.steps = 15}};
  EXPECT_EQ(minimize(many_valleys(), start, options).parameters,
            minimize(many_valleys(), start, options).parameters);
}

TEST(Bounds, TheObjectiveIsNeverCalledOutsideThem) {
  const Bounds box{{0, -2, 1}, {5, 1, 1}};
  const Objective plain = formula_loss("sqrt(x)+(y-3)^2+z*x*y^2");
  for (const Method& method : methods()) {
    const Objective watched{.loss_and_gradient = [&](ConstSpan x, Span gradient) {
      for (std::size_t i = 0; i < x.size(); ++i) EXPECT_EQ(x[i], box.clamp(i, x[i])) << method.name;
      return plain.loss_and_gradient(x, gradient);
    }};
    const Result result =
        minimize(watched, Vector{1, -7, 3}, {.method = std::string(method.name), .bounds = box});
    EXPECT_EQ(result.parameters, (Vector{0, 1, 1})) << method.name << ": " << result.message;
  }
}

}  // namespace
}  // namespace thalweg
