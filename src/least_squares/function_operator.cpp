#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/blocks.hpp"
#include "least_squares/operator.hpp"

namespace thalweg::least_squares {
namespace {

// For random u of unit variance, (Aᵀu)ⱼ² averages to the squared length of column j. A few samples tell
// whether the lengths differ much, and only then are more taken.
constexpr std::size_t first_samples = 3;
constexpr std::size_t all_samples = 40;

// Three samples of equal lengths leave a factor of 4 between the quartiles of the squares, and of 100 between
// the first and the last percentile. Of fewer than 1,000 columns, the very shortest counts.
bool look_alike(const Vector& squares) {
  const bool few = squares.size() < 1000;
  Vector picked;
  Random random(0);
  for (std::size_t k = 0; k < std::min<std::size_t>(squares.size(), 1000); ++k) {
    const double square = squares[few ? k : random.below(squares.size())];
    if (few || square > 0) picked.push_back(square);
  }
  if (picked.size() < 100 || !all_finite(picked)) return false;
  std::ranges::sort(picked);
  const std::size_t size = picked.size();
  return picked.back() < 2000 * picked[few ? 0 : size / 100] && picked[3 * size / 4] < 10 * picked[size / 4];
}

class FunctionOperator final : public Operator {
 public:
  explicit FunctionOperator(const LinearFunctions& functions) : a_(functions), product_(a_.rows) {
    if (!a_.multiply || !a_.multiply_transposed) throw Error("A needs two functions: for A·v and for Aᵀ·u.");
  }

  Survey survey(ConstSpan b) override {
    Survey found{.squares = Vector(a_.columns), .magnitudes = Vector(a_.columns), .band = a_.columns};
    found.pass_work = 10 * static_cast<double>(a_.rows + a_.columns);
    found.stored = false;
    Vector u(a_.rows), column_sums(a_.columns);
    for (std::size_t sample = 1; sample <= all_samples; ++sample) {
      for_each_block(u.size(), [&](Range block) {
        Random random(Random(sample * u.size() + block.begin)());
        for (double& value : slice(u, block)) value = random.uniform(-std::sqrt(3.0), std::sqrt(3.0));
      });
      a_.multiply_transposed(u, column_sums);
      for_each_block(a_.columns, [&](Range block) {
        for (std::size_t j = block.begin; j < block.end; ++j) {
          found.squares[j] += column_sums[j] * column_sums[j] / all_samples;
          found.magnitudes[j] += std::abs(column_sums[j]) / all_samples;
        }
      });
      if (sample == 1) check_transpose(u, column_sums);
      if (sample == first_samples && look_alike(found.squares)) {
        const double mean = std::accumulate(found.squares.begin(), found.squares.end(), 0.0) /
                            static_cast<double>(a_.columns * first_samples) * all_samples;
        std::ranges::fill(found.squares, mean);
        break;
      }
    }
    a_.multiply_transposed(b, column_sums);
    found.side_sums = std::move(column_sums);
    return found;
  }

  double pass(Span v, double keep, Span u) override {
    a_.multiply(v, product_);
    const double squares = sum_over_blocks(u.size(), [&](Range block) {
      const Span piece = slice(u, block);
      step_from(piece, slice(product_, block), keep, piece);
      return dot(piece, piece);
    });
    a_.multiply_transposed(u, v);
    return squares;
  }

  MatrixView<const double> rows_of(Range rows, Vector& /*buffer*/) override {
    if (whole_.values().empty()) write_out();
    const auto all = a_.rows < a_.columns ? whole_.view() : whole_.view().transposed();
    return all.middle_rows(rows.begin, rows.size());
  }

 private:
  // With v = Aᵀu, u·(A v) must equal v·v.
  void check_transpose(ConstSpan u, ConstSpan v) {
    const double length = norm(v);
    if (!(length > 1e-140 && length < 1e140)) return;
    a_.multiply(v, product_);
    const double ratio = dot(u, product_) / length / length;
    if (!(std::abs(ratio - 1) <= 1e-3)) {
      throw Error(
          "The two functions are not the transposes of each other: for a random u and v = Aᵀu, u·(A v) is " +
          rounded(ratio, 5) + " times v·v, and must equal it.");
    }
  }

  // A row or a column for each product, whichever are fewer.
  void write_out() {
    const bool wide = a_.rows < a_.columns;
    whole_ = wide ? Matrix(a_.rows, a_.columns) : Matrix(a_.columns, a_.rows);
    Vector unit(whole_.rows());
    for (std::size_t k = 0; k < unit.size(); ++k) {
      unit[k] = 1;
      (wide ? a_.multiply_transposed : a_.multiply)(unit, whole_.row(k));
      unit[k] = 0;
    }
  }

  const LinearFunctions& a_;
  Vector product_;
  Matrix whole_;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const LinearFunctions& functions) {
  return std::make_unique<FunctionOperator>(functions);
}

}  // namespace thalweg::least_squares
