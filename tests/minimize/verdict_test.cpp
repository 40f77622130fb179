#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <stdexcept>

#include <thalweg/base/error.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/minimize/minimize.hpp>

#include "support/objectives.hpp"

namespace thalweg {
namespace {

using testing::formula_loss;
using testing::Given;
using ::testing::HasSubstr;

Result run(const std::string& formula, const Vector& start, Options options = {},
           Given given = Given::hessian) {
  options.names = Formula(formula).variables();
  return minimize(with_only(given, formula_loss(formula)), start, options);
}

struct Trap {
  const char* formula;
  Vector start;
  double loss = 0;
  Bounds bounds;
};

TEST(Verdict, FindsAwkwardMinima) {
  const std::vector<Trap> traps{
      {"x^4+y^4-3*x*y", {0, 0}, -1.125},
      {"cos(x)", {0}, -1},
      {"sin(x)*cos(y)", {0, 0}, -1},
      {"exp(x)-x+exp(-y)+y", {300, -20}, 2},
      {"-exp(-(x-3)^2-y^2)", {9, 4}, -1},
      {"x-0.001*log(x)", {1e12}, 0.001 * (1 + std::log(1000))},
      {"(x-1)^4", {1e12}},
      {"(x-1)^6+(y+2)^4", {3, 3}},
      {"x^4-4*x^3+6*x^2-4*x+1", {5}},
      {"(x^2+y^2-1)^2+1e-9*x", {3, 4}, -1e-9},
      {"abs(x-0.3)", {3}},
      {"(1e100*x-1)^2", {0}},
      {"1e-40*x^2-x", {1}, -2.5e39},
      {"(a*exp(90)-20)^2", {1}},
      {"x+1/x", {5}, 2},
      {"x*y+2/x+4/y", {10, 10}, 6},
      {"-x^2", {0}, -1, {{0}, {1}}},
      {"x*y", {0, 0}, -1, {{-1, -1}, {1, 1}}},
      {"sin(x)", {std::asin(1)}, std::sin(3), {{std::asin(1)}, {3}}},
  };
  for (const Trap& trap : traps) {
    for (const Given given : testing::all_given) {
      const Result result = run(trap.formula, trap.start, {.bounds = trap.bounds}, given);
      EXPECT_EQ(result.outcome, Outcome::converged) << trap.formula << ": " << result.message;
      EXPECT_NEAR(result.loss, trap.loss, 1e-7 * std::abs(trap.loss) + 1e-12) << trap.formula;
    }
  }
}

// Out there the last term alone is fitted, and the loss is 2² + 1² to its last digit all along a = exp(4b)
// / 4.
TEST(Verdict, FollowsALevelValleyThatBendsAsExpDoes) {
  for (const Given given : testing::all_given) {
    for (const double b : {-20, -50}) {
      const Result result = run("(a*exp(-b)-2)^2+(a*exp(-2*b)-1)^2+(a*exp(-4*b)-1/4)^2", {0, b}, {}, given);
      EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
      EXPECT_NEAR(result.parameters[0], 4, 1e-5) << b;
      EXPECT_NEAR(result.parameters[1], std::log(2), 1e-5) << b;
    }
  }
}

TEST(Verdict, AHessianFromTheStartDoesNotVouchForASaddle) {
  // In y it curves up at the start and down at x = 0, and the run never leaves y = 0.
  const Result result = run("x^2+y^2*(x^2-1)+y^4", {3, 0}, {}, Given::gradient);
  EXPECT_EQ(result.outcome, Outcome::converged);
  EXPECT_NEAR(result.loss, -0.25, 1e-12);
}

TEST(Verdict, AdviceNamesFlagsOnlyOnTheCommandLine) {
  Options options{.rate = 0.001, .stop = {.steps = 5}};
  EXPECT_THAT(run("x^2", {1}, options).message, HasSubstr("Without a rate, the method auto"));
  options.command_line = true;
  EXPECT_THAT(run("x^2", {1}, options).message, HasSubstr("Leave out --rate"));
}

TEST(Verdict, ALossThatFallsWithoutEndIsUnbounded) {
  const std::vector<Trap> traps{
      {"x", {1}},
      {"x^3", {0}},
      {"(x-1)^3+y^2", {2, 1}},
      {"x*y*z", {0, 0, 0}},
      {"-log(x)", {1}},
      {"log(x)", {1}},
      {"-exp(x)", {0}},
      {"(x-y)^2-x/1000", {1, 1}},
      {"-sqrt(x)", {1}},
      {"x^2-y^2", {1, 0}},
      {"(x^2-y)*(2*x^2-y)", {0, 0}},
  };
  for (const Trap& trap : traps) {
    for (const Given given : testing::all_given) {
      EXPECT_EQ(run(trap.formula, trap.start, {}, given).outcome, Outcome::unbounded) << trap.formula;
    }
    EXPECT_NE(run(trap.formula, trap.start, {.method = "cg"}).outcome, Outcome::converged) << trap.formula;
  }
}

TEST(Verdict, AStraightFallIsFoundQuickly) { EXPECT_LT(run("x-1", {1}).evaluations, 500U); }

TEST(Verdict, AParameterFarBelowItsStartIsNotTakenForZero) {
  EXPECT_NEAR(run("(x-1e-40)^2", {1}).parameters[0], 1e-40, 1e-50);
  const Result growth = run("(a*exp(30*b)-5)^2+(a*exp(60*b)-9)^2+(a*exp(90*b)-20)^2", {1, 1});
  EXPECT_LT(growth.loss, 1) << growth.message;
}

TEST(Verdict, ALossRoundedToThreeDecimalsCannotBeChecked) {
  const auto loss = [](ConstSpan x) {
    return std::round(1e3 * (std::pow(x[0] - 1, 2) + std::pow(x[1] - 1, 2))) / 1e3;
  };
  const Result result = minimize({.loss = loss}, Vector{3, 3});
  EXPECT_EQ(result.outcome, Outcome::stalled);
  EXPECT_THAT(result.message, HasSubstr("moves in jumps"));
}

TEST(Verdict, OneTailAmongThousandsOfParametersIsFound) {
  const auto loss_and_gradient = [](ConstSpan x, Span gradient) {
    double loss = -(gradient[0] = -std::exp(-x[0]));
    for (std::size_t i = 1; i < x.size(); ++i)
      loss += (gradient[i] = (1 + i % 9) * (x[i] - 1)) * (x[i] - 1) / 2;
    return loss;
  };
  EXPECT_EQ(minimize({.loss_and_gradient = loss_and_gradient}, Vector(2000)).outcome, Outcome::stalled);
}

TEST(Verdict, ATailInsideAConeIsNoFloor) {
  Random random(3);
  for (int trial = 0; trial < 40; ++trial) {
    // Each row has a positive margin along (1, 1, 1), so the classes are separable.
    std::string formula = "1";
    for (int row = 0; row < 9; ++row) {
      const double a = random.normal(), b = random.normal(), c = random.uniform(0.05, 1) - a - b;
      formula += fmt::format("+log1p(exp({}*x+{}*y+{}*z))", -a, -b, -c);
    }
    for (const Given given : testing::all_given)
      EXPECT_NE(run(formula, {0.1, 0.1, 0.1}, {}, given).outcome, Outcome::converged) << formula;
  }
  EXPECT_EQ(run("(x*y-1)^2+exp(-x)", {1, 1}, {}, Given::loss).outcome, Outcome::stalled);
}

TEST(Verdict, AFloorThatBendsIsNoTail) {
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    // A tree of springs, which can fold in many ways with each at its length.
    std::string formula = "0";
    Vector start{random.normal(), random.normal()};
    for (std::size_t node = 1; node < 20; ++node) {
      formula += fmt::format("+(sqrt((x{0}-x{1})^2+(y{0}-y{1})^2)-1)^2", node, random.below(node));
      start.insert(start.end(), {random.normal(), random.normal()});
    }
    const Result result = run(formula, start);
    EXPECT_EQ(result.outcome, Outcome::converged) << trial << result.message;
    EXPECT_LT(result.loss, 1e-20);
  }
}

TEST(Verdict, ATailInSinglePrecisionIsNoFloor) {
  const Objective objective{.loss_and_gradient = [](ConstSpan x, Span gradient) {
    gradient[0] = static_cast<float>(2 * (x[0] - 1));
    gradient[1] = static_cast<float>(-20 / (1 + std::exp(x[1])));
    const double tail = 20 * (std::max(-x[1], 0.0) + std::log1p(std::exp(-std::abs(x[1]))));
    return static_cast<double>(static_cast<float>(100.3 + (x[0] - 1) * (x[0] - 1) + tail));
  }};
  const Result result = minimize(objective, Vector{0.3, 0.1});
  EXPECT_EQ(result.outcome, Outcome::stalled) << result.message;
}

TEST(Verdict, EachParameterMayLeaveASaddleOfItsOwn) {
  std::string formula;
  for (int i = 0; i < 45; ++i) formula += fmt::format("-{}*x{}^2", 1 + i, i);
  const Result result = run(formula, Vector(45), {.bounds = {Vector(45), Vector(45, 1)}});
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_EQ(result.parameters, Vector(45, 1));
}

TEST(Verdict, AFlatTailIsNoFloor) {
  const std::vector<Trap> traps{{"exp(-x)", {0}},
                                {"1+exp(-x)", {0}},
                                {"1/x", {1}},
                                {"tanh(x)", {0}},
                                {"y^2+exp(-x^2)", {1, 1}},
                                {"exp(-x-y)+(x-y)^2", {0, 3}},
                                {"0*x", {1}},
                                {"log(1+exp(-w))", {0}},
                                {"2-tanh(x)-tanh(y)", {0, 0}},
                                {"log(1+exp(-w-b))+log(1+exp(-w+b))", {0, 0}},
                                {"(x*y-1)^2+x^2", {1, 1}}};
  for (const Trap& trap : traps) {
    for (const Given given : testing::all_given) {
      EXPECT_EQ(run(trap.formula, trap.start, {}, given).outcome, Outcome::stalled) << trap.formula;
    }
  }
  EXPECT_THAT(run("1+exp(-x)", {0}).message, HasSubstr("levels off toward 1 along x"));
}

TEST(Verdict, AFlatFloorNamesWhatItLeavesOpen) {
  EXPECT_THAT(run("(x+y-1)^2+(z-2)^2", {5, 5, 5}).message, HasSubstr("leaves x and y open"));
  EXPECT_THAT(run("(x*y-1)^2", {3, 2}).message, HasSubstr("leaves x and y open"));
  EXPECT_THAT(run("max(0,x)^2+y^2", {3, 1}).message, HasSubstr("leaves x open"));
}

TEST(Verdict, NamesAKinkAnEdgeAndAnInvalidStart) {
  EXPECT_THAT(run("abs(x-1)+abs(y-2)", {3, -2}).message, HasSubstr("kink in x and y"));
  EXPECT_THAT(run("sqrt(x)", {1}).message, HasSubstr("give it as a bound"));
  const Result invalid = run("sqrt(x)+y^2", {0, 1});
  EXPECT_EQ(invalid.outcome, Outcome::invalid_start);
  EXPECT_THAT(invalid.message, HasSubstr("slope in x"));
}

TEST(Verdict, ExplainsAFixedRate) {
  const auto at = [](double rate, std::size_t steps) {
    return run("(x^2+25*y^2)/2", {5, 1}, {.rate = rate, .stop = {steps}});
  };
  EXPECT_EQ(at(0.09, 100).message,
            "Diverged: rate 0.09 is past the limit 0.08 set by y. Each swing is 25% larger than the last. "
            "The best fixed rate is 0.0769.");
  EXPECT_THAT(at(0.01, 100).message, HasSubstr("Still crawling along x: about"));
  EXPECT_THAT(at(0.08, 100).message, HasSubstr("bounces along y"));
  EXPECT_THAT(at(0.079, 10).message, HasSubstr("zig-zagging along y"));
  EXPECT_EQ(at(0.04, 1000).outcome, Outcome::converged);
  EXPECT_EQ(at(0.04, 1000).steps, 1000U);
  EXPECT_THAT(run("sin(x)", {1}, {.rate = 3}).message, ::testing::Not(HasSubstr("more steps")));
  EXPECT_THAT(run("(x^2+25*y^2)/2", {5, 0}, {.rate = 0.09, .stop = {5}}).message, HasSubstr("along x"));
  EXPECT_EQ(run("x^4", {2}, {.rate = 1}).outcome, Outcome::diverged);
  EXPECT_EQ(run("-x^2", {2}, {.rate = 1}).outcome, Outcome::unbounded);
  EXPECT_THAT(run("x^2-y^2+y^4", {1, 0}, {.rate = 0.1}).message, HasSubstr("saddle"));
}

TEST(Verdict, TheStepsItForetellsAreTheStepsItTakes) {
  const Result early = run("(x-2)^2+30*(y-1)^2", {5, 3}, {.rate = 0.01, .stop = {100}});
  const std::size_t more = std::stoul(early.message.substr(early.message.find("about ") + 6));
  EXPECT_EQ(run("(x-2)^2+30*(y-1)^2", {5, 3}, {.rate = 0.01, .stop = {100 + more + 10}}).outcome,
            Outcome::converged);
  EXPECT_EQ(run("(x-2)^2+30*(y-1)^2", {5, 3}, {.rate = 0.01, .stop = {100 + more - 10}}).outcome,
            Outcome::stopped);
}

// Σ (dᵢsᵢ)², where sᵢ is the running sum of uᵢxᵢ - 1. The minimum is at xᵢ = 1 / uᵢ.
Objective coupled_bowl(const Vector& units, const Vector& depths) {
  return {.loss_and_gradient = [=](ConstSpan x, Span gradient) {
    double loss = 0, sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      sum += units[i] * x[i] - 1;
      loss += std::pow(depths[i] * sum, 2);
      gradient[i] = 2 * depths[i] * depths[i] * sum;
    }
    for (std::size_t i = x.size() - 1; i > 0; --i) gradient[i - 1] += gradient[i];
    for (std::size_t i = 0; i < x.size(); ++i) gradient[i] *= units[i];
    return loss;
  }};
}

TEST(Minimize, AStiffBowlFromZeroCostsAFewEvaluationsForEachParameter) {
  Random random(5);
  for (const std::size_t n : {20, 100}) {
    Vector units(n), depths(n);
    for (double& unit : units) unit = std::pow(10, random.uniform(-8, 8));
    for (double& depth : depths) depth = std::pow(10, random.uniform(0, 2));
    const Result result = minimize(coupled_bowl(units, depths), Vector(n));
    EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
    EXPECT_LT(result.evaluations, 10 * n);
    for (std::size_t i = 0; i < n; ++i) EXPECT_NEAR(result.parameters[i] * units[i], 1, 1e-6);
  }
}

TEST(Audit, NamesAWrongGradient) {
  const Objective right = formula_loss("(a-1)^2+(b-2)^2+exp(c)-c");
  for (const auto& [factor, offset] : {std::pair(2.0, 0.0), {-1, 0}, {0, 0}, {1, 0.01}}) {
    const Objective wrong{
        .loss_and_gradient = [&, factor = factor, offset = offset](ConstSpan x, Span gradient) {
          const double loss = right.loss_and_gradient(x, gradient);
          gradient[1] = factor * gradient[1] + offset;
          return loss;
        }};
    const Result result = minimize(wrong, Vector{3, 5, 1}, {.names = {"a", "b", "c"}});
    EXPECT_FALSE(succeeded(result.outcome));
    EXPECT_THAT(result.message, HasSubstr("does not match the loss for b (the gradient says"));
  }
}

TEST(Audit, FindsASlightlyWrongSlopeAmongMany) {
  for (const std::size_t n : {30, 70, 400}) {
    for (const double error : {1e-9, 2e-4}) {
      const Objective slipped{.loss_and_gradient = [&](ConstSpan x, Span gradient) {
        double loss = 0;
        for (std::size_t i = 0; i < n; ++i) {
          const double depth = 1 + static_cast<double>(i % 7);
          loss += depth * (x[i] - 1) * (x[i] - 1) / 2;
          gradient[i] = depth * (x[i] - 1) + (i == 7 ? error : 0);
        }
        return loss;
      }};
      const Result result = minimize(slipped, Vector(n));
      EXPECT_LT(result.evaluations, 1000U);
      EXPECT_THAT(result.message,
                  HasSubstr(error < 1e-6 ? "Converged" : "does not match the loss for x[7] "));
    }
  }
}

TEST(Audit, AWrongSlopeCannotHoldAParameterOnItsBound) {
  const auto flipped = [](ConstSpan x, Span gradient) {
    return std::pow(gradient[0] = -2 * (x[0] - 2), 2) / 4;
  };
  EXPECT_THAT(minimize({.loss_and_gradient = flipped}, Vector{0}, {.bounds = {{0}}}).message,
              HasSubstr("does not match"));
}

TEST(Audit, AllowsForSinglePrecision) {
  const auto loss_and_gradient = [](ConstSpan x, Span gradient) -> double {
    const auto a = static_cast<float>(x[0]), b = static_cast<float>(x[1]);
    gradient[0] = -40 * (b - a * a) * a - 2 * (1.3F - a);
    gradient[1] = 20 * (b - a * a);
    return 0.7F + 10 * (b - a * a) * (b - a * a) + (1.3F - a) * (1.3F - a);
  };
  const auto loss = [&](ConstSpan x) {
    Vector unused(2);
    return loss_and_gradient(x, unused);
  };
  for (const Objective& objective :
       {Objective{.loss_and_gradient = loss_and_gradient}, Objective{.loss = loss}}) {
    for (const Vector& start : {Vector{-1.2, 1}, Vector{0, 0}}) {
      const Result result = minimize(objective, start);
      EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
      EXPECT_NEAR(result.parameters[0], 1.3, 5e-3);
    }
  }
}

TEST(Audit, ReportsANoisyLoss) {
  Random random(1);
  const Result result =
      minimize({.loss = [&](ConstSpan x) { return x[0] * x[0] + 1e-3 * random.normal(); }}, Vector{2});
  EXPECT_EQ(result.outcome, Outcome::stalled);
  EXPECT_THAT(result.message, HasSubstr("noisy"));
}

TEST(Audit, ANoisyGradientThatSettlesHasNotDiverged) {
  Random random(1);
  const Objective noisy{
      .gradient = [&](ConstSpan x, Span gradient) { gradient[0] = 2 * x[0] + random.normal(); }};
  const Result result = minimize(noisy, Vector{0.1}, {.rate = 0.1, .stop = {200}});
  EXPECT_EQ(result.outcome, Outcome::stopped);
  EXPECT_THAT(result.message, HasSubstr("noisy"));
}

TEST(Minimize, AGradientAloneServesTheRulesWithARate) {
  const Objective slopes{.gradient = [](ConstSpan x, Span gradient) { gradient[0] = 2 * (x[0] - 3); }};
  EXPECT_EQ(minimize(slopes, Vector{0}, {.rate = 0.25, .stop = {2}}).parameters, Vector{2.25});
  EXPECT_EQ(minimize(slopes, Vector{0}, {.rate = 1.5, .stop = {9}}).outcome, Outcome::diverged);
  EXPECT_EQ(minimize(slopes, Vector{0}).outcome, Outcome::converged);
  EXPECT_THROW(minimize(slopes, Vector{0}, {.method = "lbfgs"}), Error);
}

TEST(Minimize, PassesOnTheObjectivesException) {
  EXPECT_THROW(minimize({.loss = [](ConstSpan) -> double { throw std::range_error(""); }}, Vector{1}),
               std::range_error);
}

}  // namespace
}  // namespace thalweg
