#include <gtest/gtest.h>

#include <array>
#include <vector>

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/matrix_product.hpp>

#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

// Small whole numbers, so that every sum is exact, in one of three layouts with gaps between the lines.
template <class T>
struct Operand {
  Operand(std::size_t rows, std::size_t columns, Random& random) {
    const std::size_t gap = random.below(3);
    const std::array<MatrixView<T>, 3> layouts{{{nullptr, rows, columns, columns + gap, 1},
                                                {nullptr, rows, columns, 1, rows + gap},
                                                {nullptr, rows, columns, 2 * columns + gap, 2}}};
    view = layouts[random.below(5) / 2];
    values.resize(
        rows * columns == 0 ? 1 : (rows - 1) * view.row_stride + (columns - 1) * view.column_stride + 1);
    for (T& value : values) value = static_cast<T>(random.below(9)) - 4;
    view.data = values.data();
  }

  std::vector<T> values;
  MatrixView<T> view;
};

template <class T>
std::vector<T> by_definition(const Operand<T>& out, MatrixView<T> a, MatrixView<T> b, Write write,
                             bool lower) {
  std::vector<T> values = out.values;
  MatrixView<T> view = out.view;
  view.data = values.data();
  for (std::size_t i = 0; i < view.rows; ++i) {
    for (std::size_t j = 0; j < (lower ? i + 1 : view.columns); ++j) {
      T sum = 0;
      for (std::size_t k = 0; k < a.columns; ++k) {
        sum +=
            a.data[i * a.row_stride + k * a.column_stride] * b.data[k * b.row_stride + j * b.column_stride];
      }
      view(i, j) = (write == Write::overwrite ? 0 : view(i, j)) + (write == Write::subtract ? -sum : sum);
    }
  }
  return values;
}

template <class T, class Call>
void expect_everywhere(Operand<T>& out, const std::vector<T>& expected, const Call& call) {
  const std::vector<T> before = out.values;
  testing::on_every_instruction_set([&] {
    std::copy(before.begin(), before.end(), out.values.begin());
    call();
    EXPECT_TRUE(out.values == expected) << out.view.rows << " by " << out.view.columns;
  });
}

template <class T>
void check_product(std::size_t rows, std::size_t columns, std::size_t depth, Random& random) {
  Operand<T> out(rows, columns, random), a(rows, depth, random), b(depth, columns, random);
  const auto write = static_cast<Write>(random.below(3));
  const auto expected = by_definition(out, a.view, b.view, write, false);
  expect_everywhere(out, expected, [&] { product(out.view, a.view, b.view, write); });
}

TEST(MatrixProduct, MatchesTheDefinitionOnSmallShapesInEveryLayout) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto size = [&] { return random.below(4) == 0 ? random.below(3) : random.below(40); };
    check_product<float>(size(), size(), size(), random);
    check_product<double>(size(), size(), size(), random);
  }
}

TEST(MatrixProduct, MatchesTheDefinitionAcrossTheEdgesOfItsBlocks) {
  Random random(2);
  for (int trial = 0; trial < 4; ++trial) {
    check_product<float>(55, 263, 70, random);
    check_product<double>(51, 35, 261, random);
    check_product<double>(13, 133, 261, random);
    check_product<double>(2, 1, 33'000, random);
  }
}

TEST(MatrixProduct, GramWritesTheLowerTriangleAlone) {
  Random random(3);
  for (std::size_t columns : {1, 2, 5, 6, 7, 16, 17, 33, 50, 141, 270}) {
    const std::size_t rows = columns == 50 ? 300 : random.below(60);
    const auto write = static_cast<Write>(random.below(3));
    Operand<double> out(columns, columns, random), a(rows, columns, random);
    const auto expected = by_definition(out, a.view.transposed(), a.view, write, true);
    const auto before = out.values;
    expect_everywhere(out, expected, [&] { gram(out.view, a.view, write); });
    std::copy(before.begin(), before.end(), out.values.begin());
    expect_everywhere(out, expected, [&] { parallel_gram(out.view, a.view, write); });

    Operand<float> small_out(columns, columns, random), small(5, columns, random);
    expect_everywhere(small_out, by_definition(small_out, small.view.transposed(), small.view, write, true),
                      [&] { gram(small_out.view, small.view, write); });
  }
}

TEST(MatrixProduct, ThreadsShareOutRowsOrColumns) {
  Random random(4);
  for (const auto& [rows, columns] : {std::pair{200, 50}, std::pair{50, 200}}) {
    Operand<double> out(rows, columns, random), a(rows, 100, random), b(100, columns, random);
    expect_everywhere(out, by_definition(out, a.view, b.view, Write::add, false),
                      [&] { parallel_product(out.view, a.view, b.view, Write::add); });
  }
}

}  // namespace
}  // namespace thalweg
