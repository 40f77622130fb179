#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/blocks.hpp"
#include "least_squares/operator.hpp"

namespace thalweg::least_squares {
namespace {

using Block = MatrixView<const double>;

// Entries in a block of rows, which stays in the second-level cache between its two products.
constexpr std::size_t block_entries = 32'768;

MatrixView<double> as_column(Span values) { return {values.data(), values.size(), 1}; }

template <class T>
void copy_matrix(MatrixView<double> to, MatrixView<const T> from) {
  if (from.column_stride > from.row_stride) return copy_matrix(to.transposed(), from.transposed());
  for (std::size_t i = 0; i < from.rows; ++i)
    for (std::size_t j = 0; j < from.columns; ++j) to(i, j) = from(i, j);
}

template <class T>
class DenseOperator final : public Operator {
 public:
  explicit DenseOperator(MatrixView<const T> matrix)
      : a_(matrix),
        by_columns_(a_.row_stride < a_.column_stride),
        height_(std::max<std::size_t>(by_columns_ ? 128 : 8, block_entries / a_.columns / 8 * 8)),
        parts_(std::min(1 + a_.rows / 8, part_count(a_.rows * a_.columns / 2))) {
    for (Part& part : parts_) part.sums.resize(a_.columns);
  }

  Survey survey() override {
    const std::size_t size = a_.columns;
    Matrix magnitudes(parts_.size(), size);
    each_block([&](std::size_t p, Range, Block block) {
      double* squares = parts_[p].sums.data();
      double* sizes = magnitudes.row(p).data();
      for (std::size_t j = 0; by_columns_ && j < size; ++j) add_column(block, j, squares[j], sizes[j]);
      for (std::size_t i = 0; !by_columns_ && i < block.rows; ++i) {
        for (std::size_t j = 0; j < size; ++j) {
          squares[j] += block(i, j) * block(i, j);
          sizes[j] += std::abs(block(i, j));
        }
      }
    });
    const auto entries = static_cast<double>(a_.rows * size);
    Survey found{Vector(size), Vector(size), size, entries / 3,
                 entries * static_cast<double>(size + 40) / 40};
    collect(found.squares);
    for (std::size_t p = 0; p < parts_.size(); ++p) add_scaled(found.magnitudes, 1, magnitudes.row(p));
    return found;
  }

  double pass(Span v, double keep, Span u) override {
    each_block([&](std::size_t p, Range rows, Block block) {
      const Span piece = slice(u, rows);
      scale(piece, keep);
      product(as_column(piece), block, as_column(v), Write::add);
      parts_[p].squares += dot(piece, piece);
      product(as_column(parts_[p].sums), block.transposed(), as_column(piece), Write::add);
    });
    return collect(v);
  }

  void copy_rows(std::size_t first, MatrixView<double> out) override {
    copy_matrix(out, a_.middle_rows(first, out.rows));
  }

  void add_gram(MatrixView<double> out) override {
    std::vector<Matrix> sums(parts_.size() - 1);
    for (Matrix& sum : sums) sum = Matrix(a_.columns, a_.columns);
    each_block([&](std::size_t p, Range,
                   Block block) { gram(p == 0 ? out : sums[p - 1].view(), block, Write::add); },
               std::max<std::size_t>(height_, 256));
    for (const Matrix& sum : sums)
      for (std::size_t j = 0; j < a_.columns; ++j)
        add_scaled({&out(j, 0), j + 1}, 1, sum.row(j).first(j + 1));
  }

 private:
  struct alignas(64) Part {
    Vector sums;
    Vector widened;
    double squares = 0;
  };

  static void add_column(Block block, std::size_t j, double& squares, double& size) {
    double square_sum = 0, size_sum = 0;
    for (std::size_t i = 0; i < block.rows; ++i) {
      square_sum += block(i, j) * block(i, j);
      size_sum += std::abs(block(i, j));
    }
    squares += square_sum;
    size += size_sum;
  }

  Block block_of(Range rows, Vector& widened) const {
    if constexpr (std::is_same_v<T, double>) {
      return a_.middle_rows(rows.begin, rows.size());
    } else {
      widened.resize(std::max(widened.size(), rows.size() * a_.columns));
      const auto block = by_columns_
                             ? MatrixView<double>{widened.data(), a_.columns, rows.size()}.transposed()
                             : MatrixView<double>{widened.data(), rows.size(), a_.columns};
      copy_matrix(block, a_.middle_rows(rows.begin, rows.size()));
      return block;
    }
  }

  void each_block(FunctionRef<void(std::size_t part, Range rows, Block block)> body, std::size_t height = 0) {
    if (height == 0) height = height_;
    parallel_for(parts_.size(), [&](std::size_t p) {
      const Range own = part_of(a_.rows, parts_.size(), p, 8);
      for (std::size_t first = own.begin; first < own.end; first += height) {
        const Range rows{first, std::min(own.end, first + height)};
        body(p, rows, block_of(rows, parts_[p].widened));
      }
    });
  }

  // Moves the parts' sums into `total`, and returns their squares.
  double collect(Span total) {
    std::ranges::fill(total, 0.0);
    double squares = 0;
    for (Part& part : parts_) {
      add_scaled(total, 1, part.sums);
      std::ranges::fill(part.sums, 0.0);
      squares += part.squares;
      part.squares = 0;
    }
    return squares;
  }

  MatrixView<const T> a_;
  bool by_columns_;
  std::size_t height_;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const MatrixView<const double>& matrix) {
  return std::make_unique<DenseOperator<double>>(matrix);
}

std::unique_ptr<Operator> make_operator(const MatrixView<const float>& matrix) {
  return std::make_unique<DenseOperator<float>>(matrix);
}

}  // namespace thalweg::least_squares
