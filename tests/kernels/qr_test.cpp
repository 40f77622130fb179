#include <gtest/gtest.h>

#include <cmath>
#include <utility>

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/qr.hpp>

#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

Matrix random_matrix(std::size_t rows, std::size_t columns) {
  Random random(rows + columns);
  Matrix matrix(rows, columns);
  for (double& value : matrix.values()) value = random.normal();
  return matrix;
}

double gram_entry(const Matrix& a, std::size_t j, std::size_t k) {
  double sum = 0;
  for (std::size_t i = 0; i < a.rows(); ++i) sum += a(i, j) * a(i, k);
  return sum;
}

TEST(TriangularFactor, MergedPiecesKeepTheGramMatrix) {
  testing::on_every_instruction_set([] {
    for (const std::size_t size : {10, 75}) {
      const Matrix a = random_matrix(333, size);
      TriangularFactor first(size), second(size);
      first.add_rows(a.view().middle_rows(0, 7));
      second.add_rows(a.view().middle_rows(7, 326));
      first.merge(second);
      first.add_diagonal(Vector(size, 3.0));
      for (std::size_t j = 0; j < size; ++j)
        for (std::size_t k = 0; k < size; ++k)
          ASSERT_NEAR(gram_entry(first.triangle(), j, k), gram_entry(a, j, k) + (j == k ? 9 : 0), 1e-11);
    }
  });
}

// The weighted mean of 1 and 4 with weights 1 and 4 is 3.4, and the squares left are 2.4² + 4 · 0.6².
TEST(TriangularFactor, WeightsRowsWhoseSquaresWouldOverflowOrVanish) {
  for (const double unit : {1e-200, 1.0, 1e200}) {
    const float ones[] = {1, 1};
    TriangularFactor factor(2);
    factor.add_rows(MatrixView<const float>{ones, 2, 1}, Vector{1, 4}, Vector{unit, 2 * unit});
    EXPECT_NEAR(PivotedQr(factor.leading()).solve(factor.right_side())[0], 3.4, 1e-14);
    EXPECT_NEAR(factor.residual_norm() / unit, std::sqrt(7.2), 1e-14);
  }
}

TEST(PivotedQr, SharesAmongCopiesByLengthWhateverTheOtherUnits) {
  Matrix a = random_matrix(20, 3);
  Vector b(20);
  for (std::size_t i = 0; i < 20; ++i) {
    b[i] = 5 * a(i, 0) + a(i, 1);
    a(i, 0) *= 1e8;
    a(i, 1) *= 1e-8;
    a(i, 2) = 2 * a(i, 0);
  }
  const PivotedQr qr(std::as_const(a).view());
  const Vector x = qr.solve(b);
  EXPECT_EQ(qr.rank(), 2);
  EXPECT_NEAR(x[0], 1e-8, 1e-20);
  EXPECT_NEAR(x[1], 1e8, 1e-4);
  EXPECT_NEAR(x[2], 2e-8, 1e-20);
}

TEST(PivotedQr, SolvesWideAndZeroMatrices) {
  const double row[] = {3, 0, 4}, zeros[] = {0, 0};
  const Vector x = PivotedQr({row, 1, 3}).solve(Vector{50});
  EXPECT_NEAR(x[0], 6, 1e-14);
  EXPECT_EQ(x[1], 0);
  EXPECT_NEAR(x[2], 8, 1e-14);
  EXPECT_EQ(PivotedQr({zeros, 1, 2}).solve(Vector{1}), Vector(2));
}

TEST(PivotedQr, NamesTheLastOfColumnsThatDependOnEachOther) {
  Matrix a = random_matrix(30, 6);
  for (std::size_t i = 0; i < 30; ++i) {
    a(i, 1) = 0;
    a(i, 4) = 100 * a(i, 0) - 3 * a(i, 3);
  }
  const auto found = PivotedQr(std::as_const(a).view()).dependencies();
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].column, 1);
  EXPECT_TRUE(found[0].on.empty());
  EXPECT_EQ(found[1].column, 4);
  ASSERT_EQ(found[1].on, (std::vector<std::size_t>{0, 3}));
  EXPECT_NEAR(found[1].weights[0], 100, 1e-10);
  EXPECT_NEAR(found[1].weights[1], -3, 1e-10);
}

// The longest columns are copies of each other, so the first panels hold few pivots.
TEST(PivotedQr, FindsTheRankAcrossPanels) {
  Matrix a = random_matrix(90, 130);
  Vector b(90);
  for (std::size_t i = 0; i < 90; ++i) {
    for (std::size_t j = 1; j < 60; ++j) a(i, j) = a(i, 0);
    b[i] = 60 * a(i, 0) + a(i, 129);
  }
  const PivotedQr qr(std::as_const(a).view());
  EXPECT_EQ(qr.rank(), 71);
  const Vector x = qr.solve(b);
  for (std::size_t j = 0; j < 130; ++j) EXPECT_NEAR(x[j], j < 60 || j == 129 ? 1 : 0, 1e-11);
}

TEST(PivotedQr, InvertsTheGramMatrix) {
  const Matrix a = random_matrix(12, 5);
  const Matrix inverse = PivotedQr(a.view()).inverse_gram();
  for (std::size_t j = 0; j < 5; ++j)
    for (std::size_t k = 0; k < 5; ++k) {
      double entry = 0;
      for (std::size_t l = 0; l < 5; ++l) entry += inverse(j, l) * gram_entry(a, l, k);
      EXPECT_NEAR(entry, j == k ? 1 : 0, 1e-13);
    }
}

}  // namespace
}  // namespace thalweg
