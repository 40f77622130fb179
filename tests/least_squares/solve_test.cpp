#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include <thalweg/base/error.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "sparse_rows.hpp"
#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

using ::testing::HasSubstr;

void expect_solved(const Solution& solution, Vector x, double tolerance = 1e-9) {
  ASSERT_EQ(solution.outcome, Outcome::converged) << solution.message;
  const double length = norm(x);
  add_scaled(x, -1, solution.parameters);
  EXPECT_LE(norm(x), tolerance * length) << solution.message;
}

// Random rows in columns of very different units, and a solution in which every column matters.
struct Scattered {
  Scattered(std::size_t rows, std::size_t columns) : a{.columns = columns} {
    Random random(rows);
    Vector units(columns);
    for (double& unit : units)
      x.push_back(random.normal() / (unit = std::exp2(std::round(random.uniform(-10, 10)))));
    for (std::size_t i = 0; i < rows; ++i) {
      std::vector<std::pair<std::size_t, double>> entries;
      for (const std::size_t j : {i % columns, random.below(columns), random.below(columns)})
        entries.emplace_back(j, std::round(16 * random.normal()) * units[j]);
      add_row(a, entries);
    }
    b = times(a, x);
  }

  SparseMatrix a;
  Vector x, b;
};

TEST(Solve, EveryFormOfMatrixGivesTheSolution) {
  const Scattered s(3000, 90);
  std::vector<float> single(s.a.rows * s.a.columns), single_by_columns(single.size());
  for (std::size_t i = 0; i < s.a.rows; ++i) {
    for (auto k = s.a.starts[i]; k < s.a.starts[i + 1]; ++k)
      single_by_columns[s.a.indices[k] * s.a.rows + i] = single[i * 90 + s.a.indices[k]] +=
          static_cast<float>(s.a.values[k]);
  }
  const Vector full(single.begin(), single.end()),
      by_columns(single_by_columns.begin(), single_by_columns.end());
  const LinearMap forms[] = {s.a.view(),
                             functions_of(s.a),
                             MatrixView<const double>{full.data(), 3000, 90},
                             MatrixView<const double>{by_columns.data(), 90, 3000}.transposed(),
                             MatrixView<const float>{single.data(), 3000, 90},
                             MatrixView<const float>{single_by_columns.data(), 90, 3000}.transposed()};
  for (const LinearMap& form : forms) {
    for (const bool factor : {false, true}) {
      const Solution solution = solve_least_squares(form, s.b, {.factor = factor, .check = factor});
      expect_solved(solution, s.x);
      if (factor) {
        EXPECT_LT(solution.qr_difference.value(), 1e-9);
      }
    }
  }
}

TEST(Solve, DensePassesAgreeOnEveryInstructionSet) {
  constexpr std::size_t rows = 43, columns = 19;
  Random random(1);
  std::vector<float> single(2 * rows * columns);
  for (float& value : single) value = static_cast<float>(random.normal());
  const Vector full(single.begin(), single.end()), x(columns, 2.0);
  using Strides = std::pair<std::size_t, std::size_t>;
  for (const auto& [down, across] : {Strides{columns, 1}, Strides{1, rows}, Strides{2 * columns, 2}}) {
    const MatrixView<const double> a{full.data(), rows, columns, down, across};
    const MatrixView<const float> rounded_a{single.data(), rows, columns, down, across};
    Vector b(rows);
    for (std::size_t i = 0; i < rows; ++i)
      for (std::size_t j = 0; j < columns; ++j) b[i] += 2 * a(i, j);
    testing::on_every_instruction_set([&] {
      expect_solved(solve_least_squares(a, b, {.factor = false}), x);
      expect_solved(solve_least_squares(rounded_a, b, {.factor = false}), x);
    });
  }
}

// A column and its multiple share their weight in the ratio of their lengths.
TEST(Solve, CollectsManyNullDirectionsAmongColumnsInMixedUnits) {
  Scattered s(2000, 200);
  SparseMatrix a{.columns = 260};
  const auto ratio = [](std::size_t j) { return std::exp2(static_cast<double>(j % 3)); };
  for (std::size_t i = 0; i < s.a.rows; ++i) {
    std::vector<std::pair<std::size_t, double>> entries;
    for (auto k = s.a.starts[i]; k < s.a.starts[i + 1]; ++k) {
      const auto j = static_cast<std::size_t>(s.a.indices[k]);
      entries.emplace_back(j, s.a.values[k]);
      if (j < 60) entries.emplace_back(200 + j, ratio(j) * s.a.values[k]);
    }
    add_row(a, entries);
  }
  for (std::size_t j = 0; j < 60; ++j) s.x.push_back(ratio(j) * (s.x[j] /= 1 + ratio(j) * ratio(j)));
  const Solution solution = solve_least_squares(a.view(), s.b, {.factor = false});
  expect_solved(solution, s.x, 1e-7);
  EXPECT_EQ(solution.rank, 200);
}

TEST(Solve, LargeSystemIsRepeatableAndItsProbeCostsNoPass) {
  const Scattered s(160'000, 20'000);
  const Solution solution = solve_least_squares(s.a.view(), s.b);
  expect_solved(solution, s.x);
  EXPECT_EQ(solution.rank, 20'000);
  EXPECT_EQ(solution.evaluations, solution.steps + 2);
  EXPECT_EQ(solve_least_squares(s.a.view(), s.b).parameters, solution.parameters);
}

// With a new column that is 3 times column 0, the shortest solution shares x₀ out as 1/10 and 3/10.
TEST(Solve, ScalingAndAStartDoNotChangeWhichSolutionIsShortest) {
  Scattered s(2000, 200);
  SparseMatrix a{.columns = 202};
  for (std::size_t i = 0; i < s.a.rows; ++i) {
    std::vector<std::pair<std::size_t, double>> entries;
    for (auto k = s.a.starts[i]; k < s.a.starts[i + 1]; ++k) {
      entries.emplace_back(s.a.indices[k], s.a.values[k]);
      if (s.a.indices[k] == 0) entries.emplace_back(200, 3 * s.a.values[k]);
    }
    add_row(a, entries);
  }
  s.x.insert(s.x.end(), {0.3 * s.x[0], 0});
  s.x[0] /= 10;
  for (const bool factor : {false, true}) {
    const Solution solution =
        solve_least_squares(a.view(), s.b, {.start = Vector(202, 1.0), .factor = factor});
    expect_solved(solution, s.x);
    EXPECT_NEAR(solution.parameters[200] / s.x[200], 1, 1e-7);
    EXPECT_EQ(solution.rank, 200);
  }
}

// Plain conjugate gradients would need a step for each link. Of the lines with slope 1, the shortest is
// centred.
TEST(Solve, ALongChainOfDifferencesTakesAFewSteps) {
  SparseMatrix a{.columns = 20'001};
  Vector x;
  for (std::size_t j = 0; j < a.columns; ++j) x.push_back(static_cast<double>(j) - 10'000);
  for (std::size_t j = 1; j < a.columns; ++j) add_row(a, {{j - 1, -1}, {j, 1}});
  const Solution solution = solve_least_squares(a.view(), Vector(a.rows, 1.0));
  expect_solved(solution, x);
  EXPECT_LT(solution.steps, 50);
}

// A cubic that is orthogonal to the lines, which second differences ignore.
struct Bends {
  explicit Bends(std::size_t size) : a{.columns = size} {
    const auto n = static_cast<double>(size);
    for (std::size_t j = 0; j < size; ++j) {
      const double t = static_cast<double>(j) - (n - 1) / 2;
      x.push_back(t * (20 * t * t - 3 * n * n + 7));
    }
    for (std::size_t j = 2; j < size; ++j) add_row(a, {{j - 2, 1}, {j - 1, -2}, {j, 1}});
  }

  SparseMatrix a;
  Vector x;
};

TEST(Solve, ARankDeficientBandIsNotFactoredAsADenseMatrix) {
  const Bends s(2000);
  const Solution solution = solve_least_squares(s.a.view(), times(s.a, s.x));
  expect_solved(solution, s.x, 1e-6);
  EXPECT_EQ(solution.method, "cholesky");
  EXPECT_EQ(solution.rank, 1998);
}

TEST(Solve, AHopelessRunWithoutTheFactorIsCutShort) {
  const Bends s(30'000);
  Solution solution = solve_least_squares(s.a.view(), times(s.a, s.x));
  EXPECT_LT(solution.steps, 3000);
  add_scaled(solution.parameters, -1, s.x);
  EXPECT_LT(norm(solution.parameters), 1e-4 * norm(s.x));
}

TEST(Solve, AStartOnAWideMatrixCostsAtMostOneMoreRun) {
  const Scattered s(60, 200);
  const Solution plain = solve_least_squares(s.a.view(), s.b, {.factor = false});
  const Solution started = solve_least_squares(s.a.view(), s.b, {.start = Vector(200, 1.0), .factor = false});
  expect_solved(started, plain.parameters);
  EXPECT_LT(started.evaluations, 2 * plain.evaluations);
}

TEST(Solve, SaysWhenOtherSolutionsFitAsWell) {
  const double a[] = {1, 1, 1e-17, 0};
  const MatrixView<const double> view{a, 2, 2};
  EXPECT_THAT(solve_least_squares(view, Vector{2, 0}, {.factor = false}).message,
              HasSubstr("rank-deficient"));
  EXPECT_THAT(solve_least_squares(view, Vector{2, 0}, {.descent = {.method = "gd"}, .start = {5, 0}}).message,
              HasSubstr("not the shortest"));
}

// On a diagonal, xⱼ = aⱼbⱼ / (aⱼ² + m · l2).
TEST(Solve, EveryMethodFindsTheDampedSolution) {
  const double a[] = {1, 0, 0, 3};
  for (const std::string& method : solve_method_names()) {
    SCOPED_TRACE(method);
    const Solution solution = solve_least_squares(MatrixView<const double>{a, 2, 2}, Vector{2, 5},
                                                  {.descent = {.method = method}, .l2 = 0.5});
    expect_solved(solution, {1, 1.5}, 1e-6);
    EXPECT_NEAR(solution.loss, (1 + 0.25) / 2 + 0.5 * (1 + 2.25), 1e-10);
    EXPECT_NEAR(solution.residual_norm, std::sqrt(1.25), 1e-5);
    EXPECT_NEAR(solution.condition_number, std::sqrt(5.0), 0.1);
  }
}

// From zero the slope is g = Aᵀb = (1, 2). Steepest descent and cg go ‖g‖²/‖Ag‖² = 5/17 along it, and LSMR
// goes ‖Ag‖²/‖AᵀAg‖² = 17/65.
TEST(Solve, FirstStepsAreThoseOfTheTextbook) {
  const double a[] = {1, 0, 0, 2};
  for (const auto& [method, length] : {std::pair{"gd", 5.0 / 17}, {"cg", 5.0 / 17}, {"lsmr", 17.0 / 65}}) {
    const Solution solution =
        solve_least_squares(MatrixView<const double>{a, 2, 2}, Vector{1, 1},
                            {.descent = {.method = method, .stop = {.steps = 1}, .record_path = true}});
    EXPECT_EQ(solution.outcome, Outcome::stopped);
    EXPECT_NEAR(solution.parameters[1], 2 * length, 1e-15) << method;
    EXPECT_NEAR(solution.losses[1], (std::pow(1 - length, 2) + std::pow(1 - 4 * length, 2)) / 2, 1e-15)
        << method;
  }
}

// Two columns differ by 2⁻⁴⁰ in one row, and the residual is large, so rounding alone decides x.
TEST(Solve, DoesNotClaimWhatRoundingHides) {
  const double a[] = {1, 1, 1, 1 + 0x1p-40, 1, 1};
  for (const bool factor : {false, true}) {
    const Solution solution =
        solve_least_squares(MatrixView<const double>{a, 3, 2}, Vector{3, 2, 1}, {.factor = factor});
    EXPECT_EQ(solution.outcome, Outcome::stalled) << solution.message;
    EXPECT_GT(solution.condition_number, 1e11);
  }
}

TEST(Solve, UnitsAtTheEndsOfTheRangeAndZerosAreFine) {
  for (const bool factor : {false, true}) {
    for (const double unit : {1e-200, 1e140}) {
      const double a[] = {unit, 0, 0, 2 * unit, unit, unit};
      expect_solved(solve_least_squares(MatrixView<const double>{a, 3, 2}, Vector{unit, 4 * unit, 3 * unit},
                                        {.factor = factor}),
                    {1, 2});
    }
    const double zeros[] = {0, 0}, ones[] = {1, 1};
    expect_solved(
        solve_least_squares(MatrixView<const double>{zeros, 2, 1}, Vector{1, 2}, {.factor = factor}), {0});
    expect_solved(solve_least_squares(MatrixView<const double>{ones, 2, 1}, Vector{0, 0}, {.factor = factor}),
                  {0});
  }
}

// x = aᵀb / (aᵀa + m · l2)
TEST(Solve, HeavyDampingKeepsTheDigitsOfATinySolution) {
  const double a[] = {1e-10, 2e-10};
  for (const bool factor : {false, true})
    expect_solved(
        solve_least_squares(MatrixView<const double>{a, 2, 1}, Vector{1, 1}, {.l2 = 1000, .factor = factor}),
        {1.5e-13});
}

std::string refusal(const LinearMap& a, const Vector& b, const SolveOptions& options = {}) {
  try {
    return solve_least_squares(a, b, options).message;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Solve, RefusesBadInput) {
  Scattered s(20, 4);
  EXPECT_THAT(refusal(s.a.view(), Vector(3)), HasSubstr("20 rows, but b has 3"));
  EXPECT_THAT(refusal(s.a.view(), s.b, {.descent = {.method = "lsmr", .rate = 1}}),
              HasSubstr("takes no rate"));
  LinearFunctions mismatched = functions_of(s.a);
  mismatched.multiply = [](ConstSpan v, Span out) { std::fill(out.begin(), out.end(), v[0]); };
  EXPECT_THAT(refusal(mismatched, s.b), HasSubstr("not the transposes"));
  s.a.values[0] = not_a_number;
  EXPECT_THAT(refusal(s.a.view(), s.b), HasSubstr("A[:, 0] holds a value that is not finite"));
  s.a.indices[3] = -1;
  EXPECT_THAT(refusal(s.a.view(), s.b), HasSubstr("A[1, -1] is outside"));
}

}  // namespace
}  // namespace thalweg
