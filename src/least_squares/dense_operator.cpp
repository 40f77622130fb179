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

// Vector instructions run along rows if those are contiguous and this long, and else down columns.
constexpr std::size_t least_row_length = 16;

ConstSpan column_of(Block block, std::size_t j) { return {&block(0, j), block.rows}; }

MatrixView<double> as_column(Span values) { return {values.data(), values.size(), 1}; }

template <class T>
void copy_matrix(MatrixView<double> to, MatrixView<const T> from) {
  if (to.column_stride > to.row_stride) return copy_matrix(to.transposed(), from.transposed());
  for (std::size_t i = 0; i < from.rows; ++i)
    for (std::size_t j = 0; j < from.columns; ++j) to(i, j) = from(i, j);
}

template <class T>
class DenseOperator final : public Operator {
 public:
  explicit DenseOperator(MatrixView<const T> matrix)
      : a_(matrix),
        by_columns_(a_.column_stride != 1 || a_.columns < least_row_length),
        height_(by_columns_ ? std::clamp<std::size_t>(block_entries / a_.columns, 512, 2048) / 8 * 8
                            : std::max<std::size_t>(8, block_entries / a_.columns / 8 * 8)),
        parts_(std::min(1 + a_.rows / 8, part_count(a_.rows * a_.columns / 2))) {
    for (Part& part : parts_) part.sums.resize(a_.columns);
  }

  Survey survey() override {
    const std::size_t size = a_.columns;
    Matrix magnitudes(parts_.size(), size);
    each_block([&](std::size_t p, Range, Block block) {
      double* squares = parts_[p].sums.data();
      double* sizes = magnitudes.row(p).data();
      for (std::size_t j = 0; by_columns_ && j < size; ++j) {
        squares[j] += dot(column_of(block, j), column_of(block, j));
        sizes[j] += max_abs(column_of(block, j));
      }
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
      const Span sums = parts_[p].sums;
      if (by_columns_) {
        for (std::size_t j = 0; j < v.size(); ++j) add_scaled(piece, v[j], column_of(block, j));
        for (std::size_t j = v.size(); j-- > 0;) sums[j] += dot(column_of(block, j), piece);
      } else {
        product(as_column(piece), block, as_column(v), Write::add);
        product(as_column(sums), block.transposed(), as_column(piece), Write::add);
      }
      parts_[p].squares += dot(piece, piece);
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
    Vector buffer;
    double squares = 0;
  };

  Block block_of(Range rows, Vector& buffer) const {
    if constexpr (std::is_same_v<T, double>) {
      if (!by_columns_ || a_.row_stride == 1) return a_.middle_rows(rows.begin, rows.size());
    }
    buffer.resize(std::max(buffer.size(), rows.size() * a_.columns));
    const auto block = by_columns_ ? MatrixView<double>{buffer.data(), a_.columns, rows.size()}.transposed()
                                   : MatrixView<double>{buffer.data(), rows.size(), a_.columns};
    copy_matrix(block, a_.middle_rows(rows.begin, rows.size()));
    return block;
  }

  void each_block(FunctionRef<void(std::size_t part, Range rows, Block block)> body, std::size_t height = 0) {
    if (height == 0) height = height_;
    parallel_for(parts_.size(), [&](std::size_t p) {
      const Range own = part_of(a_.rows, parts_.size(), p, 8);
      for (std::size_t first = own.begin; first < own.end; first += height) {
        const Range rows{first, std::min(own.end, first + height)};
        body(p, rows, block_of(rows, parts_[p].buffer));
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
