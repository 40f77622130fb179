#include <gmock/gmock.h>

#include <cmath>

#include <thalweg/base/random.hpp>
#include <thalweg/models/curve_fit.hpp>

#include "support/allocations.hpp"

namespace thalweg {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Names = std::vector<std::string>;

struct Sample {
  Sample(const char* truth, double first, double last, double noise, std::size_t rows = 60,
         std::uint64_t seed = 1) {
    for (std::size_t i = 0; i < rows; ++i)
      x.push_back(std::lerp(first, last, static_cast<double>(i) / static_cast<double>(rows - 1)));
    y = curve_values(Formula(truth), {{"x"}, {x}});
    Random random(seed);
    for (double& value : y) value += noise * random.normal();
  }

  CurveFit fit(const std::string& model, const Names& names, const Vector& start,
               Options options = {}) const {
    options.names = names;
    return fit_curve(parse_equation("y = " + model), {{"x", "y"}, {x, y}, weights}, start, {options});
  }

  // The same model, with its derivatives hidden.
  CurveFunction function(const char* model, const Names& names) const {
    const auto values = [this, names, formula = Formula(model)](ConstSpan parameters, Span out) {
      std::ranges::copy(curve_values(formula, {{"x"}, {x}}, names, parameters), out.begin());
    };
    return {.rows = x.size(), .values = values, .observed = y, .weights = weights};
  }

  Vector x, y, weights;
};

void expect_converged_to(const CurveFit& fit, const Vector& wanted, double tolerance) {
  ASSERT_EQ(fit.outcome, Outcome::converged) << fit.message;
  for (std::size_t j = 0; j < wanted.size(); ++j)
    EXPECT_NEAR(fit.parameters[j], wanted[j], tolerance * std::abs(wanted[j])) << j;
}

const char* const decay = "a*exp(-b*x) + c";
const Names abc{"a", "b", "c"};

TEST(CurveFit, AWeightedLineMatchesItsClosedForm) {
  Sample sample("0", 0, 4, 0, 5);
  sample.y = {1, 3, 2, 5, 99};
  sample.weights = {1, 2, 2, 1, 0};
  // About the weighted means 1.5 and 8/3: Sxx = 5.5, Sxy = 5, Syy = 28/3, with two degrees of freedom.
  const CurveFit fit = sample.fit("a + b*x", {"a", "b"}, {0, 0});
  const double slope = 5 / 5.5, variance = (28.0 / 3 - 5 * slope) / 2;
  expect_converged_to(fit, {8.0 / 3 - 1.5 * slope, slope}, 1e-9);
  EXPECT_NEAR(fit.inference.standard_errors[1], std::sqrt(variance / 5.5), 1e-12);
  EXPECT_NEAR(fit.covariance(0, 1), -1.5 * variance / 5.5, 1e-12);
  EXPECT_NEAR(fit.r2, 5 * slope / (28.0 / 3), 1e-12);
  const CurveFit absolute =
      fit_curve(sample.function("a + b*x", {"a", "b"}), Vector{0, 0}, {.absolute_weights = true});
  EXPECT_NEAR(absolute.covariance(1, 1), 1 / 5.5, 1e-8);
}

TEST(CurveFit, TheAnswerDoesNotDependOnUnits) {
  Random random(2);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Sample sample("3*exp(-0.7*x) + 1", 0, 6, 0.05, 40, seed);
    const CurveFit plain = sample.fit(decay, abc, {1, 1, 0.5});
    const double per_x = std::pow(10, random.uniform(-12, 12)), per_y = std::pow(10, random.uniform(-30, 30));
    for (double& x : sample.x) x *= per_x;
    for (double& y : sample.y) y *= per_y;
    const Vector start{per_y, 1 / per_x, 0.5 * per_y};
    const Vector wanted{plain.parameters[0] * per_y, plain.parameters[1] / per_x,
                        plain.parameters[2] * per_y};
    expect_converged_to(sample.fit(decay, abc, start), wanted, 1e-8);
    expect_converged_to(fit_curve(sample.function(decay, abc), start), wanted, 1e-7);
  }
}

TEST(CurveFit, AFlatTailIsNoMinimum) {
  const Sample sample("70*exp(-0.002*x) + 18", 20, 2400, 0.3);
  const CurveFit fit = sample.fit(decay, abc, {1, 100, 0}, {.method = "lm"});
  EXPECT_EQ(fit.outcome, Outcome::stalled) << fit.message;
  EXPECT_TRUE(fit.inference.standard_errors.empty());
  expect_converged_to(sample.fit(decay, abc, {1, 100, 0}, {.method = "lbfgs"}), {70, 0.002, 18}, 0.02);
  expect_converged_to(sample.fit(decay, abc, {1, 100, 0}), {70, 0.002, 18}, 0.02);
}

TEST(CurveFit, FindsAPeakFarFromItsStart) {
  const Sample sample("40*exp(-((x - 531)/7)^2)", 510, 550, 0.3);
  expect_converged_to(sample.fit("a*exp(-((x - b)/c)^2)", abc, {1, 1, 1}), {40, 531, 7}, 0.01);
  expect_converged_to(sample.fit("a*exp(-((x - b)/c)^2)", abc, {0, 1, 1}, {.bounds = {{0, 0, 0}}}),
                      {40, 531, 7}, 0.01);
}

TEST(CurveFit, AMinimumThatExplainsLittleIsNotTheEnd) {
  const Sample wave("2*sin(3*x + 0.5)", 0, 10, 0.1, 100);
  EXPECT_LT(wave.fit("a*sin(b*x + c)", abc, {1, 1, 1}, {.method = "lm"}).r2, 0.1);
  const CurveFit fit = wave.fit("a*sin(b*x + c)", abc, {1, 1, 1});
  EXPECT_EQ(fit.outcome, Outcome::converged) << fit.message;
  EXPECT_GT(fit.r2, 0.99);
}

TEST(CurveFit, AFaintTrendKeepsItsOwnMinimum) {
  const Sample faint("1 + 0.5*exp(-0.3*x)", 0, 10, 0.5, 400);
  const CurveFit plain = faint.fit("a*exp(-b*x)", {"a", "b"}, {1, 0.1}, {.method = "lm"});
  EXPECT_LT(plain.r2, 0.1);
  EXPECT_EQ(faint.fit("a*exp(-b*x)", {"a", "b"}, {1, 0.1}).parameters, plain.parameters);
}

TEST(CurveFit, AnInvalidStartShowsItsRow) {
  const Sample sample("1 + x", 0, 5, 0);
  EXPECT_THAT(sample.fit("a*log(x)", {"a"}, {1}).message,
              HasSubstr("model is not finite at the start, first at row 1, where x = 0"));
  EXPECT_THAT(sample.fit("sqrt(x - a)", {"a"}, {0}).message, HasSubstr("slope is not finite"));
}

TEST(CurveFit, CalendarYearsInAnExponentGetAdviceOnAnOrigin) {
  const CurveFit fit = Sample("3*exp(-0.7*(x - 2000)) + 1", 2000, 2010, 0.05).fit(decay, abc, {1, 1, 1});
  EXPECT_EQ(fit.outcome, Outcome::stalled);
  EXPECT_THAT(fit.message, HasSubstr("subtract an origin"));
}

TEST(CurveFit, StepsAllocateOnlyWhenProjectionTakesOver) {
  std::size_t before = 0, allocating_steps = 0;
  Options options{.method = "lm"};
  options.on_step = [&](const Progress& progress) {
    allocating_steps += progress.step > 0 && thalweg::testing::allocations > before ? 1 : 0;
    before = testing::allocations;
  };
  const CurveFit fit =
      Sample("0.005*exp(6000/(x + 350))", 50, 125, 0).fit("a*exp(b/(x + c))", abc, {2, 4e5, 2.5e4}, options);
  EXPECT_GT(fit.steps, 20);
  EXPECT_LE(allocating_steps, 1);
}

TEST(CurveFit, ABoundThatMergesTwoTermsIsNotTheEnd) {
  const Sample sample("9 - 2*exp(0.3*x)", 0, 5, 0);
  const Options options{.bounds = {{-infinity, 0, -infinity}}};
  expect_converged_to(sample.fit("a*exp(b*x) + c", abc, {1, 0, 0}, options), {-2, 0.3, 9}, 1e-8);
}

TEST(CurveFit, ABestFitAtInfinityIsNoMinimum) {
  const CurveFit fit =
      Sample("x + 0.01*x^2", 1, 10, 0.01).fit("a*x/(b + x)", {"a", "b"}, {1, 1}, {.bounds = {{0, 0}}});
  EXPECT_EQ(fit.outcome, Outcome::stalled) << fit.message;
}

TEST(CurveFit, NamesParametersThatDoTheSameJob) {
  const Sample sample("3*exp(-0.7*x) + 1", 0, 6, 0.05);
  const CurveFit plain = sample.fit(decay, abc, {1, 1, 0});
  for (const char* model : {"a*exp(d - b*x) + c", "(a + d)*exp(-b*x) + c"}) {
    const Names names{"a", "b", "c", "d"};
    const Vector start{0, 1, 0, 0};
    for (const CurveFit& fit :
         {sample.fit(model, names, start), fit_curve(sample.function(model, names), start)}) {
      ASSERT_EQ(fit.outcome, Outcome::converged) << fit.message;
      EXPECT_THAT(fit.undetermined, ElementsAre(0, 3));
      EXPECT_TRUE(std::isnan(fit.inference.standard_errors[0]));
      EXPECT_NEAR(fit.inference.standard_errors[1] / plain.inference.standard_errors[1], 1, 1e-6);
    }
  }
}

TEST(CurveFit, MovesOffASaddle) {
  // By symmetry the slope along b is zero between the peaks, and J has full rank there.
  const CurveFit fit = Sample("exp(-(x - 2)^2) + exp(-(x + 2)^2)", -6, 6, 0)
                           .fit("a*exp(-(x - b)^2)", {"a", "b"}, {1, 0}, {.method = "lm"});
  ASSERT_EQ(fit.outcome, Outcome::converged) << fit.message;
  EXPECT_NEAR(std::abs(fit.parameters[1]), 2, 0.01);
}

TEST(CurveFit, SettlesOnAKinkAndOnAFold) {
  Sample hinge("1 + 2*max(x - 5, 0)", 0, 10, 0, 11);
  hinge.y[5] = 0;
  // With the knee on that row, a and b are those of a straight-line fit.
  expect_converged_to(hinge.fit("a + b*max(x - c, 0)", abc, {0, 1, 3.3}), {325.0 / 380, 775.0 / 380, 5},
                      1e-7);
  const CurveFit fold = Sample("1 - x", 0, 1, 0).fit("a + b^2*x", {"a", "b"}, {0, 1});
  expect_converged_to(fold, {0.5}, 1e-6);
  EXPECT_NEAR(fold.parameters[1], 0, 1e-6);
}

TEST(CurveFit, ExactDataConvergeThoughTheNormalEquationsFail) {
  const Sample sample("1 + x + x^2 + x^3 + x^4 + x^5", 10, 11, 0);
  const CurveFit fit =
      sample.fit("a + b*x + c*x^2 + d*x^3 + f*x^4 + g*x^5", {"g", "f", "d", "c", "b", "a"}, Vector(6, 0));
  expect_converged_to(fit, {1, 1, 1}, 1e-4);
  EXPECT_THAT(fit.message, HasSubstr("exact fit"));
}

TEST(CurveFit, ABoundHoldsEvenWhereTheSlopeIsInfinite) {
  const CurveFit fit =
      Sample("2 - x", 0, 1, 0).fit("a + sqrt(b)*x", {"a", "b"}, {0, 1}, {.bounds = {{-infinity, 0}}});
  expect_converged_to(fit, {1.5, 0}, 1e-8);
  EXPECT_THAT(fit.at_bound, ElementsAre(1));
}

TEST(CurveFit, ManyRowsGiveTheSameFitOnAnyThreads) {
  const Sample sample("3*exp(-0.7*x) + 1", 0, 6, 0.05, 20'011);
  const CurveFit fit = sample.fit(decay, abc, {1, 1, 0});
  expect_converged_to(fit, {3, 0.7, 1}, 0.005);
  EXPECT_EQ(sample.fit(decay, abc, {1, 1, 0}).parameters, fit.parameters);
  expect_converged_to(sample.fit(decay, abc, {1, 1, 0}, {.threads = 1}), fit.parameters, 1e-9);
}

TEST(CurveFit, APeakThatASampleWouldMissIsKept) {
  const Sample sample("1 + 5*exp(-((x - 5000)/1.5)^2)", 0, 40'000, 0.05, 40'001);
  expect_converged_to(sample.fit("a*exp(-((x - b)/c)^2) + d", {"a", "b", "c", "d"}, {3, 5001, 2, 0.5}),
                      {5, 5000, 1.5, 1}, 0.03);
}

TEST(CurveFit, ProjectionCutsAcrossALongValley) {
  const CurveFit fit = Sample("0.005*exp(6000/(x + 350))", 50, 125, 0)
                           .fit("a*exp(b/(x + c))", abc, {2, 4e5, 2.5e4}, {.method = "lm"});
  expect_converged_to(fit, {0.005, 6000, 350}, 1e-8);
  EXPECT_LT(fit.steps, 200);
}

TEST(CurveFunction, DifferencesStayInBoundsAndSuitADateAndAZero) {
  const char* const peak = "a*exp(-((x - b)/20)^2) + c";
  const Sample sample("5*exp(-((x - 1700000050)/20)^2)", 1.7e9, 1.7e9 + 100, 0.01);
  const Options options{.bounds = {.upper = {4.5, infinity, infinity}}};
  const Vector start{4.5, 1.7e9 + 40, 1e-20};
  CurveFunction function = sample.function(peak, abc);
  function.values = [values = function.values](ConstSpan x, Span out) {
    EXPECT_LE(x[0], 4.5);
    values(x, out);
  };
  const CurveFit exact = sample.fit(peak, abc, start, options), fit = fit_curve(function, start, {options});
  expect_converged_to(fit, exact.parameters, 1e-5);
  EXPECT_NEAR(fit.parameters[1], exact.parameters[1], 1e-4);
  EXPECT_NEAR(fit.inference.standard_errors[1] / exact.inference.standard_errors[1], 1, 1e-4);
}

TEST(CurveFunction, AWrongJacobianIsNamed) {
  const Sample sample("3*exp(-0.7*x)", 0, 6, 0.05);
  CurveFunction function = sample.function("a*exp(-b*x)", {"a", "b"});
  double slip = 1;
  function.jacobian = [&](ConstSpan p, MatrixView<double> jacobian) {
    for (std::size_t i = 0; i < jacobian.rows; ++i) {
      jacobian(i, 0) = std::exp(-p[1] * sample.x[i]);
      jacobian(i, 1) = -slip * p[0] * sample.x[i] * jacobian(i, 0);
    }
  };
  expect_converged_to(fit_curve(function, Vector{1, 1}), {3, 0.7}, 0.05);
  slip = 2;
  const CurveFit fit = fit_curve(function, Vector{1, 1});
  EXPECT_EQ(fit.outcome, Outcome::stalled);
  EXPECT_THAT(fit.message, HasSubstr("column of x[1]"));
}

}  // namespace
}  // namespace thalweg
