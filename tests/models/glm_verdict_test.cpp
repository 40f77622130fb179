#include <cmath>
#include <numbers>

#include "models/glm_examples.hpp"

namespace thalweg::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(GlmRedundancy, NamesConstantAndCollinearColumnsAndFitsTheRest) {
  for (const GlmForm& form : every_form) {
    Example example = random_example(form, 200, 4);
    example.options.column_names = {"celsius", "site", "fahrenheit", "wind"};
    for (std::size_t i = 0; i < 200; ++i) {
      example.x(i, 1) = i % 2 == 0 ? 0.3 : 0.1 + 0.2;
      example.x(i, 2) = 1.8 * example.x(i, 0) + 32;
    }
    const GlmFit fit = example.fit();
    EXPECT_EQ(fit.outcome, Outcome::converged);
    EXPECT_THAT(fit.message,
                HasSubstr("site (constant but for its last digits) and fahrenheit (collinear with celsius)"));
    EXPECT_EQ(fit.parameters[fit.parameters.size() - 3], 0);
    EXPECT_LT(example.steepness(fit.parameters), 1e-8);
  }
}

// The residuals are alternating binomial coefficients, which no polynomial of a lower degree can fit.
TEST(GlmRedundancy, PowersUpToTheNinthAreFullRank) {
  Example example{Matrix(11, 9), Vector(11)};
  double binomial = 1;
  for (std::size_t i = 0; i <= 10; ++i) {
    const auto t = static_cast<double>(i);
    example.y[i] = 1 + 1000 * binomial;
    for (std::size_t j = 0; j < 9; ++j)
      example.y[i] += example.x(i, j) = std::pow(t, static_cast<double>(j + 1));
    binomial = -binomial * (10 - t) / (t + 1);
  }
  const GlmFit fit = example.fit();
  EXPECT_EQ(fit.outcome, Outcome::converged) << fit.message;
  EXPECT_TRUE(fit.redundant.empty());
  EXPECT_THAT(fit.parameters, near(Vector(10, 1.0), 1e-4));
}

TEST(GlmExactFit, NamesTheColumnsAndGivesNoPValues) {
  Example example = random_example({Family::linear}, 100, 4);
  for (std::size_t i = 0; i < 100; ++i) example.y[i] = example.x(i, 1) + 0.1 * example.x(i, 3);
  const GlmFit fit = example.fit();
  EXPECT_THAT(fit.exact_columns, ElementsAre(1, 3));
  EXPECT_TRUE(infer(example.data(), example.options, fit).p_values.empty());
  example.y[0] += 1e-9;
  EXPECT_FALSE(example.fit().exact);
}

TEST(GlmSeparation, OneLevelRunsAwayAndTheRestAreFinite) {
  // The first level has one positive in four, the second two in three, and the third none.
  for (const char* method : {"auto", "lbfgs"}) {
    Example example =
        example_of({Family::logistic}, 2, {0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 0, 1},
                   {1, 0, 0, 0, 1, 1, 0, 0, 0});
    example.options.descent.method = method;
    const GlmFit fit = example.fit();
    ASSERT_EQ(fit.outcome, Outcome::separable) << fit.message;
    EXPECT_THAT(fit.parameters, near({std::log(6.0), -infinity, -std::log(3.0)}, 1e-9));
    EXPECT_THAT(fit.message, HasSubstr("x[1] (2 rows)"));
    EXPECT_NEAR(*fit.metrics.accuracy, 7.0 / 9, 1e-12);
    example.options.l2 = fit.separation->suggested_l2;
    EXPECT_EQ(example.fit().outcome, Outcome::converged);
  }
}

TEST(GlmSeparation, ZeroCountsAtTheReferenceLevelMoveTheIntercept) {
  const GlmFit fit = example_of({Family::poisson}, 1, {0, 0, 1, 1}, {0, 0, 3, 5}).fit();
  EXPECT_EQ(fit.outcome, Outcome::separable);
  EXPECT_THAT(fit.parameters, ElementsAre(infinity, -infinity));
}

TEST(GlmSeparation, OneClassOfThree) {
  Example example = random_example({Family::logistic, 3}, 200, 2);
  for (std::size_t i = 0; i < 200; ++i) example.x(i, 1) = i < 30 && example.y[i] != 2 ? 1 : 0;
  const GlmFit fit = example.fit();
  EXPECT_EQ(fit.outcome, Outcome::separable);
  for (std::size_t j = 0; j < 9; ++j) EXPECT_EQ(std::isfinite(fit.parameters[j]), j != 7) << j;
}

// Nearly collinear columns have large finite coefficients, which can hide the separating direction.
TEST(GlmSeparation, AlongADifferenceOfNearlyEqualColumns) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Example example = random_example({Family::logistic}, 60, 3, seed);
    for (std::size_t i = 0; i < 60; ++i) {
      example.x(i, 1) = example.x(i, 0) + 1e-3 * example.x(i, 1);
      example.x(i, 2) = example.x(i, 1) + (i == 9 ? 1 : 0);
    }
    const GlmFit fit = example.fit();
    ASSERT_EQ(fit.outcome, Outcome::separable) << seed << fit.message;
    EXPECT_EQ(fit.separation->rows, 1);
  }
}

TEST(GlmSeparation, TheLeastOverlapGivesAFiniteFit) {
  for (const double overlap : {1e-2, 1e-5, -1e-5}) {
    const Example example =
        example_of({Family::logistic}, 1, {-3, -2, -1, overlap, 0, 1, 2, 3}, {0, 0, 0, 0, 1, 1, 1, 1});
    EXPECT_EQ(example.fit().outcome, overlap > 0 ? Outcome::converged : Outcome::separable) << overlap;
  }
}

// Six rows that fix the sum of three coefficients at log 2, and then positive ones.
GlmFit fit_with_positive_rows(const Vector& rows) {
  Vector values(9, -1.0), targets{0, 0, 1, 1, 1, 0};
  values.resize(18, 1.0);
  values.insert(values.end(), rows.begin(), rows.end());
  targets.resize(values.size() / 3, 1.0);
  return example_of({Family::logistic}, 3, values, targets).fit();
}

// The direction (0, 1, −1) improves the first row alone. The run's own heading makes it worse, as the row is
// fitted too well to have a say.
TEST(GlmSeparation, BehindARowThatIsFittedTooWellToCount) {
  const GlmFit fit = fit_with_positive_rows({100, 103, 101, 900, 901, 901, 0, -1, -1});
  ASSERT_EQ(fit.outcome, Outcome::separable) << fit.message;
  EXPECT_EQ(fit.separation->rows, 1);
  EXPECT_EQ(fit.parameters[1], infinity);
  EXPECT_EQ(fit.parameters[2], -infinity);
}

// The minimum is finite, but lies where two rows with slopes near 1e-135 balance.
TEST(GlmSeparation, AMinimumLostInRoundingIsNotBlamedOnCollinearity) {
  const GlmFit fit = fit_with_positive_rows({0, 1, 1, 900, 899, 899});
  EXPECT_EQ(fit.outcome, Outcome::stalled);
  EXPECT_THAT(fit.message, HasSubstr("nearly perfectly"));
}

TEST(GlmInference, StraightLineHasTheTextbookFigures) {
  // The slope is 0.8, the residual variance 0.9, and the sum of squares of x about its mean 5.
  const Example example = example_of({Family::linear}, 1, {1, 2, 3, 4}, {1, 3, 2, 4});
  const GlmFit fit = example.fit();
  const Inference inference = infer(example.data(), example.options, fit);
  EXPECT_THAT(inference.standard_errors, near({std::sqrt(0.18), std::sqrt(1.35)}, 1e-12));
  EXPECT_NEAR(*fit.metrics.r2, 0.64, 1e-12);
  // With two degrees of freedom, p = 1 − t / √(2 + t²).
  EXPECT_NEAR(inference.p_values[0], 0.2, 1e-12);
  EXPECT_NEAR(inference.upper[0], 0.8 + std::sqrt(0.18 * 2 * 0.9025 / 0.0975), 1e-10);
  EXPECT_THAT(closed_form(example.data(), example.options, fit).parameters, near({0.8, 0.5}, 1e-12));
}

TEST(GlmInference, WeightsCountRowsInATwoByTwoTable) {
  Example example = example_of({Family::logistic}, 1, {0, 0, 1, 1}, {0, 1, 0, 1});
  example.weights = {10, 20, 40, 5};
  const GlmFit fit = example.fit();
  EXPECT_NEAR(fit.parameters[0], std::log(1.0 / 16), 1e-10);
  EXPECT_NEAR(infer(example.data(), example.options, fit).standard_errors[0], std::sqrt(0.375), 1e-10);
  example.options.l2 = 0.1;
  EXPECT_THAT(infer(example.data(), example.options, example.fit()).note, HasSubstr("penalty"));
}

TEST(GlmInference, RidgeAgreesWithItsClosedForm) {
  Example example = random_example({Family::linear, 2, false}, 100, 5);
  example.options.l2 = 0.3;
  example.weights.assign(100, 1);
  example.weights[3] = 7;
  EXPECT_LT(closed_form(example.data(), example.options, example.fit()).difference, 1e-10);
}

TEST(Wald, TailsMatchClosedForms) {
  for (const double t : {0.1, 1.0, 7.0, 1e6}) {
    EXPECT_NEAR(two_sided_p_value(t, 1) / (2 * std::atan(1 / t) / std::numbers::pi), 1, 1e-12);
  }
  for (const double confidence : {0.01, 0.5, 0.95, 0.999999}) {
    const double cauchy = wald_inference(Vector{0}, {1}, 1, confidence).upper[0];
    EXPECT_NEAR(2 * std::atan(cauchy) / std::numbers::pi, confidence, 1e-12);
    const double normal = wald_inference(Vector{0}, {1}, {}, confidence).upper[0];
    EXPECT_NEAR(std::erf(normal / std::numbers::sqrt2), confidence, 1e-12);
  }
  for (const double t : {0.0, 0.5, 1.96, 6.0}) {
    EXPECT_NEAR(two_sided_p_value(t, 1e8) / two_sided_p_value(t, {}), 1, 1e-5);
  }
}

}  // namespace
}  // namespace thalweg::testing
