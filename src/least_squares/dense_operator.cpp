#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/copy_matrix.hpp"
#include "least_squares/blocks.hpp"
#include "least_squares/dense_kernel.hpp"
#include "least_squares/operator.hpp"

namespace thalweg::least_squares {
namespace {

// Entries in a block of rows, which stays in the second-level cache between its two products.
constexpr std::size_t block_entries = 32'768;
// From this many columns, the threads share out the Gram matrix, and not the rows.
constexpr std::size_t least_shared_gram = 400;

template <class T>
class DenseOperator final : public Operator {
 public:
  explicit DenseOperator(MatrixView<const T> matrix)
      : a_(matrix),
        by_columns_(a_.row_stride == 1 && (a_.column_stride != 1 || a_.columns == 1)),
        height_(std::clamp<std::size_t>(block_entries / a_.columns, 512, 2048) / 8 * 8),
        parts_(std::min(1 + a_.rows / 8, part_count(a_.rows * a_.columns))) {
    for (Part& part : parts_) part.sums.resize(a_.columns);
  }

  Survey survey(ConstSpan b) override {
    const std::size_t size = a_.columns;
    const auto entries = static_cast<double>(a_.rows * size);
    Survey found{.squares = Vector(size), .magnitudes = Vector(size), .band = size};
    found.pass_work = entries / 4 + 2 * static_cast<double>(a_.rows);
    found.gram_work = entries * static_cast<double>(size + 40) / 64 + 2 * static_cast<double>(a_.rows);
    found.rows_in_place = std::is_same_v<T, double>;
    found.looks_ahead = by_columns_ && size * height_ > 4 * block_entries && a_.rows <= 4 * block_entries;
    found.side_sums.resize(size);
    for (Part& part : parts_) part.column_squares.resize(size);
    each_block(height_, [&](Part& part, Range rows) {
      add_block(part, rows, [&](auto block, Span sums) {
        measure_columns(block, slice(b, rows), sums, part.column_squares);
      });
    });
    collect(found.side_sums);
    for (const Part& part : parts_) add_scaled(found.squares, 1, part.column_squares);
    if (std::ranges::all_of(found.squares, [](double sum) { return sum > 1e-270 && sum < 1e270; }))
      return found;
    each_block(16, [&](Part& part, Range rows) {
      for (std::size_t j = 0; j < size; ++j)
        for (std::size_t i = rows.begin; i < rows.end; ++i) part.sums[j] += std::abs(a_(i, j));
    });
    collect(found.magnitudes);
    return found;
  }

  double pass(Span v, double keep, Span u) override {
    each_block(height_, [&](Part& part, Range rows) {
      const Span piece = slice(u, rows);
      scale(piece, keep);
      add_block(part, rows, [&](auto block, Span sums) {
        if (!by_columns_) return sweep_rows(block, v, piece, sums);
        sweep_rows(block.transposed(), {}, v, piece);
        sweep_rows(block.transposed(), piece, sums, {});
      });
      part.squares += dot(piece, piece);
    });
    return collect(v);
  }

  double pass_ahead(Span v, double multiple, double keep, Span u, double weight) override {
    if (multiple == 0) sweep_columns({}, v);
    scale(u, keep);
    for (const Part& part : parts_) add_scaled(u, multiple == 0 ? 1 : multiple, part.product);
    const double squares = dot(u, u);
    scale(v, -weight * squares);
    sweep_columns(u, v);
    return squares;
  }

  MatrixView<const double> rows_of(Range rows, Vector& buffer) override {
    if constexpr (std::is_same_v<T, double>)
      return a_.middle_rows(rows.begin, rows.size());
    else
      return copy_of(rows, by_columns_, buffer);
  }

  void add_gram(MatrixView<double> out) override {
    if (a_.columns >= least_shared_gram) {
      for (std::size_t first = 0; first < a_.rows; first += height_)
        parallel_gram(out, rows_of({first, std::min(a_.rows, first + height_)}, parts_[0].buffer),
                      Write::add);
      return;
    }
    std::vector<Matrix> sums(parts_.size(), Matrix(a_.columns, a_.columns));
    each_block(std::clamp<std::size_t>(block_entries / a_.columns, 256, 2048), [&](Part& part, Range rows) {
      gram(sums[&part - parts_.data()].view(), rows_of(rows, part.buffer), Write::add);
    });
    for (const Matrix& sum : sums)
      for (std::size_t j = 0; j < a_.columns; ++j)
        add_scaled({&out(j, 0), j + 1}, 1, sum.row(j).first(j + 1));
  }

 private:
  struct alignas(64) Part {
    Vector sums;
    Vector block_sums;  ///< Kept apart, which spares long sums much rounding.
    Vector product;     ///< Of the part's own columns, in `pass_ahead`.
    Vector column_squares;
    Vector buffer;
    double squares = 0;
  };

  MatrixView<const double> copy_of(Range rows, bool by_columns, Vector& buffer) const {
    buffer.resize(std::max(buffer.size(), rows.size() * a_.columns));
    const auto block = by_columns ? MatrixView<double>{buffer.data(), a_.columns, rows.size()}.transposed()
                                  : MatrixView<double>{buffer.data(), rows.size(), a_.columns};
    copy_matrix(block, a_.middle_rows(rows.begin, rows.size()));
    return block;
  }

  // `body` gets the block, with contiguous rows unless it is read by columns, and the sums to add to.
  template <class Body>
  void add_block(Part& part, Range rows, const Body& body) const {
    const auto block = a_.middle_rows(rows.begin, rows.size());
    if (by_columns_) return body(block, part.sums);
    part.block_sums.assign(a_.columns, 0.0);
    if (a_.column_stride == 1)
      body(block, part.block_sums);
    else
      body(copy_of(rows, false, part.buffer), part.block_sums);
    add_scaled(part.sums, 1, part.block_sums);
  }

  // v <- v + Aᵀu unless u is empty, and then A v into the parts' products.
  void sweep_columns(ConstSpan u, Span v) {
    parallel_for(parts_.size(), [&](std::size_t p) {
      const Range own = part_of(a_.columns, parts_.size(), p, 8);
      parts_[p].product.assign(a_.rows, 0.0);
      sweep_rows(a_.transposed().middle_rows(own.begin, own.size()), u, slice(v, own), parts_[p].product);
    });
  }

  void each_block(std::size_t height, FunctionRef<void(Part&, Range rows)> body) {
    parallel_for(parts_.size(), [&](std::size_t p) {
      const Range own = part_of(a_.rows, parts_.size(), p, 8);
      for (std::size_t first = own.begin; first < own.end; first += height)
        body(parts_[p], {first, std::min(own.end, first + height)});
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
