#include <cmath>

#include "models/glm_examples.hpp"

namespace thalweg::testing {
namespace {

constexpr std::uint64_t trials = 120;
constexpr std::size_t group_rows = 5;

enum class Kind { separable, almost_separable };

// Random points, each with every outcome, which rules out separation. Then a group whose rows are all of
// class 0 or count 0, unless a light row of each other outcome joins them. The group's column is mixed with
// another, a last column may be a sum of two, and all get units of their own.
Example planted_table(std::uint64_t seed, Kind kind, bool redundant) {
  constexpr GlmForm forms[] = {
      {Family::logistic}, {Family::logistic, 3}, {Family::logistic, 4}, {Family::poisson}};
  Random random(seed);
  const GlmForm form = forms[seed % 4];
  const std::size_t plain = 2 + random.below(4), columns = plain + (redundant ? 2 : 1);
  Vector values, targets, weights, point(plain), units(columns);
  for (double& unit : units) unit = std::pow(10, random.uniform(-4, 4));
  const auto add_row = [&](double in_group, std::size_t target, double weight) {
    Vector row = point;
    row.push_back(in_group + point[0]);
    if (redundant) row.push_back(point[0] - 2 * point[1] + 3);
    for (std::size_t j = 0; j < columns; ++j) values.push_back(row[j] * units[j]);
    targets.push_back(static_cast<double>(target));
    weights.push_back(weight);
  };
  const auto draw_point = [&] {
    for (double& value : point) value = random.normal();
  };
  for (std::size_t count = 10 + random.below(20); count > 0; --count) {
    draw_point();
    for (std::size_t k = 0; k < form.classes; ++k) add_row(0, k, std::exp(2 * random.normal()));
  }
  for (std::size_t count = 0; count < group_rows; ++count) {
    draw_point();
    add_row(1, 0, 1);
  }
  for (std::size_t k = 1; kind == Kind::almost_separable && k < form.classes; ++k) add_row(1, k, 1e-4);
  Example example = example_of(form, columns, values, targets);
  example.weights = weights;
  return example;
}

void expect_minimum(const Example& example) {
  const GlmFit fit = example.fit();
  ASSERT_EQ(fit.outcome, Outcome::converged) << fit.message;
  EXPECT_LT(example.steepness(fit.parameters), 1e-5);
}

TEST(GlmProperty, APlantedSeparationIsFoundAndItsPenaltyFits) {
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    const bool redundant = seed % 3 == 0;
    Example example = planted_table(seed, Kind::separable, redundant);
    const GlmFit fit = example.fit();
    ASSERT_EQ(fit.outcome, Outcome::separable) << fit.message;
    EXPECT_EQ(fit.separation->rows, group_rows);
    EXPECT_EQ(fit.separation->columns.size(), 2);
    EXPECT_EQ(fit.redundant.size(), redundant ? 1 : 0);
    example.options.l2 = fit.separation->suggested_l2;
    expect_minimum(example);
  }
}

TEST(GlmProperty, ALightRowOfEachOutcomeGivesAFiniteFit) {
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    const bool redundant = seed % 3 == 0;
    const Example example = planted_table(seed, Kind::almost_separable, redundant);
    expect_minimum(example);
    EXPECT_EQ(example.fit().redundant.size(), redundant ? 1 : 0);
  }
}

TEST(GlmProperty, ALassoFitsWhateverIsPlanted) {
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    Example example = planted_table(seed, Kind::separable, seed % 3 == 0);
    example.options.l1 = std::pow(10.0, -2.0 - static_cast<double>(seed % 5));
    expect_minimum(example);
  }
}

// Columns in large units make any penalty a faint one, so the rows are fitted almost perfectly.
TEST(GlmProperty, FaintPenaltiesFitClassesThatAreApart) {
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t classes = 3 + seed % 2;
    Example example = random_example({Family::logistic, classes}, 12, 4, seed);
    for (std::size_t i = 0; i < 12; ++i) {
      example.y[i] = static_cast<double>(i % classes);
      example.x(i, 0) += 3 * example.y[i];
      for (double& value : example.x.row(i)) value *= 1e4;
    }
    (seed % 4 < 2 ? example.options.l2 : example.options.l1) = 1e-3;
    const GlmFit fit = example.fit();
    EXPECT_EQ(fit.outcome, Outcome::converged) << fit.message;
  }
}

}  // namespace
}  // namespace thalweg::testing
