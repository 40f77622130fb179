#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

TEST(VectorOps, MatchClosedFormsAtEveryLength) {
  testing::on_every_instruction_set([] {
    for (std::size_t n = 0; n < 80; ++n) {
      Vector counts(n), out(n);
      for (std::size_t i = 0; i < n; ++i) counts[i] = static_cast<double>(i + 1);
      EXPECT_EQ(6 * dot(counts, counts), n * (n + 1) * (2 * n + 1));
      step_from(out, counts, -3, counts);
      for (std::size_t i = 0; i < n; ++i) EXPECT_EQ(out[i], -2 * counts[i]);
    }
  });
}

TEST(VectorOps, TheNormSurvivesExtremeSizes) {
  EXPECT_DOUBLE_EQ(norm(Vector{3e200, 4e200}), 5e200);
  EXPECT_DOUBLE_EQ(norm(Vector{3e-200, 4e-200}), 5e-200);
  EXPECT_TRUE(all_finite(Vector{1e308, 1e308}));
  EXPECT_FALSE(all_finite(Vector{1, not_a_number, 2}));
}

// The matrix min(i, j) + 1 is L Lᵀ for the L whose lower triangle is all ones.
TEST(Cholesky, FactorsAndSolvesAcrossBlockSizes) {
  for (const std::size_t n : {1, 5, 33, 150}) {
    Matrix matrix(n, n);
    Vector b(n);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= i; ++j) matrix(i, j) = static_cast<double>(j + 1);
      b[i] = static_cast<double>(i + 1);
    }
    Matrix indefinite = matrix;
    indefinite(n - 1, n - 1) -= 1.5;
    EXPECT_FALSE(cholesky(indefinite));
    ASSERT_TRUE(cholesky(matrix));
    for (std::size_t j = 0; j < n; ++j) EXPECT_NEAR(matrix(n - 1, j), 1, 1e-12);
    cholesky_solve(matrix, b);
    for (std::size_t i = 0; i < n; ++i) EXPECT_NEAR(b[i], i + 1 == n ? 1 : 0, 1e-10);
  }
}

TEST(Eigenpairs, OfTheSecondDifferenceAreSines) {
  constexpr std::size_t n = 7;
  Matrix matrix(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    matrix(i, i) = 2;
    if (i > 0) matrix(i, i - 1) = -1;
  }
  const Eigenpairs pairs = eigenpairs(matrix);
  for (std::size_t k = 0; k < n; ++k) {
    const double angle = std::numbers::pi * static_cast<double>(k + 1) / (n + 1);
    EXPECT_NEAR(pairs.values[k], 2 - 2 * std::cos(angle), 1e-14);
    EXPECT_NEAR(std::abs(pairs.vectors(k, 1)), std::abs(std::sin(2 * angle)) / 2, 1e-13);
  }
}

}  // namespace
}  // namespace thalweg
