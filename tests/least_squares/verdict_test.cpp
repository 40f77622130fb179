#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <initializer_list>

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "sparse_rows.hpp"

namespace thalweg {
namespace {

double hadamard(std::size_t i, std::size_t j) { return std::popcount(i & j) % 2 == 0 ? 1 : -1; }

// A = U S Vᵀ D, with U and V columns of Hadamard matrices and powers of two on the diagonals S and D, so that
// it is held exactly. With x in its row space and Aᵀr = m · l2 · x, the answer for b = Ax + r is x.
class KnownSystem {
 public:
  explicit KnownSystem(std::uint64_t seed) : random_(seed) {
    const std::size_t rows = pick({8U, 16U, 64U});
    a.columns = pick({4U, 8U, 16U});
    rank_ = std::min(rows, a.columns) - pick({0U, 0U, 1U, 3U});
    const int depth = pick({2, 10, 18, 26, 34}), spread = pick({0, 0, 3, 10});
    for (std::size_t j = 0; j < a.columns; ++j)
      units_.push_back(std::exp2(std::round(spread * random_.uniform(-1, 1))));
    fill_matrix(rows, depth);
    l2 = pick({0.0, 0.0, 0.0, 0.0, 1e-12, 1e-4, 1e6});
    fair = depth + 2 * spread <= 10 && (l2 == 0 || l2 >= 1e-4);
    l2 > 0 ? choose_damped_answer() : choose_answer();
    if (random_.below(3) == 0)
      for (const double value : x) start.push_back(value * random_.normal());
  }

  SparseMatrix a;
  Vector b, x, start;
  double l2 = 0;
  bool fair = false;  ///< Whether the condition number leaves no excuse.

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  // The singular values are spread out, or the last lies alone far under the rest.
  void fill_matrix(std::size_t rows, int depth) {
    Vector values(rank_, 1.0);
    if (random_.below(2) == 0)
      for (double& value : values) value = std::exp2(std::round(random_.uniform(-depth, 0)));
    if (rank_ > 1) values.back() = std::exp2(-depth);
    values.front() = 1;
    for (std::size_t i = 0; i < rows; ++i) {
      std::vector<std::pair<std::size_t, double>> entries;
      for (std::size_t j = 0; j < a.columns; ++j) {
        double sum = 0;
        for (std::size_t k = 0; k < rank_; ++k) sum += hadamard(i, k) * values[k] * hadamard(j, k);
        entries.emplace_back(j, sum * units_[j]);
      }
      add_row(a, entries);
    }
  }

  void choose_answer() {
    x.resize(a.columns);
    const bool every_column_matters = rank_ == a.columns && random_.below(2) == 0;
    for (std::size_t k = 0; k < rank_; ++k) {
      const double weight = random_.normal();
      for (std::size_t j = 0; j < x.size(); ++j)
        x[j] += weight * hadamard(j, k) * (every_column_matters ? 1 / units_[j] : units_[j]);
    }
    b = times(a, x);
    const double residual = rank_ < a.rows ? pick({0.0, 1e-6, 0.1}) * max_abs(b) : 0;
    for (std::size_t i = 0; i < b.size(); ++i) b[i] += residual * hadamard(i, rank_);
  }

  void choose_damped_answer() {
    Vector residual(a.rows);
    for (double& value : residual) value = random_.normal();
    x.resize(a.columns);
    functions_of(a).multiply_transposed(residual, x);
    b = times(a, x);
    add_scaled(b, l2 * static_cast<double>(a.rows), residual);
  }

  Random random_;
  std::size_t rank_ = 0;
  Vector units_;
};

void expect_honest(const KnownSystem& s, const LinearMap& a, const char* method, bool factor) {
  SCOPED_TRACE(testing::Message() << method << ", factor " << factor << ", form " << a.index());
  Solution solution = solve_least_squares(
      a, s.b, {.descent = {.method = method}, .l2 = s.l2, .start = s.start, .factor = factor});
  add_scaled(solution.parameters, -1, s.x);
  if (solution.outcome == Outcome::converged)
    EXPECT_LT(norm(solution.parameters) / norm(s.x), 3e-6) << solution.message;
  else
    EXPECT_FALSE(s.fair) << solution.message;
}

void expect_all_honest(std::uint64_t seed) {
  const KnownSystem s(seed);
  SCOPED_TRACE(testing::Message() << "seed " << seed);
  expect_honest(s, s.a.view(), "auto", true);
  expect_honest(s, s.a.view(), "auto", false);
  expect_honest(s, s.a.view(), seed % 2 == 0 ? "cg" : "lsmr", false);
  expect_honest(s, functions_of(s.a), "auto", false);
}

TEST(SolveVerdict, ConvergedMeansRightAndFairSystemsConverge) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) expect_all_honest(seed);
}

// In these the first corrections, or the first trials of QR, are far smaller than the error.
TEST(SolveVerdict, ALuckyCorrectionProvesNothing) {
  for (const std::uint64_t seed : {1302, 1535, 3639, 5515, 12982}) expect_all_honest(seed);
}

// One singular value is 1e-15 of the largest, but 6e-11 with unit columns. Three more are zero.
TEST(SolveVerdict, AFaintDirectionDoesNotPassForNull) { expect_all_honest(8676); }

}  // namespace
}  // namespace thalweg
