#include "models/curve/row_residuals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/cache_line.hpp"

namespace thalweg::curve {
namespace {

constexpr std::size_t longest_block = 128;
// An odd number of cache lines, so that the rows of a block do not compete for the same sets.
constexpr std::size_t block_stride = longest_block + line_doubles;
// Up to here, dot products of the block's rows beat the matrix product, which packs them first.
constexpr std::size_t most_for_dot_products = 16;
// Beyond these, squares leave the range of double precision.
constexpr double smallest_data = 1e-135;
constexpr double largest_data = 1e135;

void add_slope(Span slope, MatrixView<double> block) {
  for (std::size_t j = 0; j < slope.size(); ++j) slope[j] += dot(block.row(j), block.row(slope.size()));
}

void add_gram(Matrix& sum, MatrixView<double> block) {
  if (sum.rows() > most_for_dot_products) {
    return gram(sum.view(), block.middle_rows(0, sum.rows()).transposed(), Write::add);
  }
  for (std::size_t i = 0; i < sum.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) sum(i, j) += dot(block.row(i), block.row(j));
  }
}

}  // namespace

RowResiduals::RowResiduals(std::size_t size, std::size_t rows, ConstSpan observed, ConstSpan weights)
    : linear(size),
      size_(size),
      rows_(rows),
      block_rows_(std::min(rows, longest_block)),
      weighted_rows_(rows),
      observed_(observed),
      total_weight_(static_cast<double>(rows)),
      last_{Vector(size, not_a_number), Matrix(size, size), Vector(size)},
      linear_factor_(size, size),
      linear_step_(size) {
  if (rows == 0) throw Error("There are no rows to fit.");
  if (!weights.empty()) weigh(weights);
  if (!observed.empty()) data_norm_ = std::sqrt(weighted_dot(observed, observed));
  if (const double most = max_abs(observed); most > largest_data || (most > 0 && most < smallest_data)) {
    throw Error(
        fmt::format("The values to fit reach {}, and their squares are out of range. Give them in "
                    "other units.",
                    rounded(most)));
  }
  variance_ = variance_of_observed();
  parts_.assign(thalweg::part_count(rows * (size + 4) * 4),
                {Vector((size + 1) * block_stride + line_doubles), Matrix(size, size), Vector(size),
                 TriangularFactor(size + 1)});
}

void RowResiduals::weigh(ConstSpan weights) {
  total_weight_ = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!(total_weight_ > 0 && total_weight_ < infinity)) {
    throw Error(fmt::format("The weights add up to {}.", rounded(total_weight_)));
  }
  weighted_rows_ -= static_cast<std::size_t>(std::ranges::count(weights, 0.0));
  for (const double weight : weights) {
    row_factors_.push_back(std::sqrt(weight / total_weight_ * static_cast<double>(rows_)));
  }
}

double RowResiduals::rank_tolerance() const {
  if (!has_sharp_rank()) return ResidualProblem::rank_tolerance();
  // The rounding of a factorisation grows with the blocks that it folds in.
  return epsilon * (40 + std::sqrt(static_cast<double>(rows_)) / 4);
}

double RowResiduals::weighted_dot(ConstSpan a, ConstSpan b) const {
  double sum = row_factors_.empty() ? dot(a, b) : 0;
  for (std::size_t i = 0; i < row_factors_.size(); ++i)
    sum += (a[i] * row_factors_[i]) * (b[i] * row_factors_[i]);
  return sum / static_cast<double>(rows_);
}

double RowResiduals::variance_of_observed() const {
  const auto mean_of = [&](auto term) {
    double sum = 0;
    for (std::size_t i = 0; i < observed_.size(); ++i) {
      sum +=
          term(observed_[i] - observed_[0]) * (row_factors_.empty() ? 1 : row_factors_[i] * row_factors_[i]);
    }
    return sum / static_cast<double>(rows_);
  };
  const double mean = mean_of([](double value) { return value; });
  return mean_of([&](double value) { return (value - mean) * (value - mean); });
}

MatrixView<double> RowResiduals::fill_block(Need need, std::size_t part, std::size_t first,
                                            std::size_t count) {
  const MatrixView<double> block{line_aligned(parts_[part].block), size_ + 1, count, block_stride};
  const Span last = block.row(size_);
  fill(need, part, first, block.middle_rows(0, size_), last);
  if (need != Need::bends && !observed_.empty()) add_scaled(last, -1, observed_.subspan(first, count));
  if (row_factors_.empty()) return block;
  const double* factors = &row_factors_[first];
  for (std::size_t j = need == Need::values ? size_ : 0; j <= size_; ++j) {
    double* values = &block(j, 0);
    for (std::size_t i = 0; i < count; ++i) values[i] = factors[i] == 0 ? 0 : values[i] * factors[i];
  }
  return block;
}

// Every kind of pass sums the loss in the same way, so that it has the same bits at the same point.
double RowResiduals::pass(Need need, Fold fold) {
  ++passes_;
  parallel_for(parts_.size(), [&](std::size_t index) {
    const Range range = part_of(rows_, parts_.size(), index, block_rows_);
    double loss = 0;
    for (std::size_t first = range.begin; first < range.end; first += block_rows_) {
      const MatrixView<double> block =
          fill_block(need, index, first, std::min(block_rows_, range.end - first));
      loss += dot(block.row(size_), block.row(size_));
      fold(parts_[index], block);
    }
    parts_[index].loss = loss;
  });
  double loss = 0;
  for (const Part& part : parts_) loss += part.loss;
  return loss / static_cast<double>(rows_);
}

double RowResiduals::slope_pass(Need need, Span slope, Matrix* gram) {
  for (Part& part : parts_) {
    std::ranges::fill(part.slope, 0);
    if (gram != nullptr) std::ranges::fill(part.gram.values(), 0);
  }
  const double loss = pass(need, [&](Part& part, MatrixView<double> block) {
    add_slope(part.slope, block);
    if (gram != nullptr) add_gram(part.gram, block);
  });
  std::ranges::fill(slope, 0);
  if (gram != nullptr) std::ranges::fill(gram->values(), 0);
  for (const Part& part : parts_) {
    add_scaled(slope, 1 / static_cast<double>(rows_), part.slope);
    if (gram != nullptr) add_scaled(gram->values(), 1 / static_cast<double>(rows_), part.gram.values());
  }
  return loss;
}

double RowResiduals::loss(ConstSpan x) {
  prepare(Need::values, x, {}, Grade::rough);
  return pass(Need::values, [](Part&, MatrixView<double>) {});
}

double RowResiduals::loss_and_slope(ConstSpan x, Span slope) {
  prepare(Need::slopes, x, {}, Grade::own);
  return slope_pass(Need::slopes, slope, nullptr);
}

double RowResiduals::remember_linearization(ConstSpan x) {
  if (std::ranges::equal(x, last_.point)) return last_.loss;
  prepare(Need::slopes, x, {}, Grade::rough);
  last_.loss = slope_pass(Need::slopes, last_.slope, &last_.gram);
  copy(last_.point, x);
  return last_.loss;
}

// One Gauss-Newton step in them is exact, but for a slight ridge that lets their columns be dependent.
double RowResiduals::fit_linear(Span x, const Bounds& bounds) {
  constexpr double ridge = 1e-12;
  if (std::ranges::count(linear, 1) == 0) return loss(x);
  remember_linearization(x);
  const auto moves = [&](std::size_t j) {
    return linear[j] && last_.gram(j, j) > 0 && !bounds.holds(j, x[j], last_.slope[j]);
  };
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < i; ++j) linear_factor_(i, j) = moves(i) && moves(j) ? last_.gram(i, j) : 0;
    linear_factor_(i, i) = moves(i) ? last_.gram(i, i) * (1 + ridge) : 1;
    linear_step_[i] = moves(i) ? -last_.slope[i] : 0;
  }
  if (!cholesky(linear_factor_)) return last_.loss;
  cholesky_solve(linear_factor_, linear_step_);
  if (!all_finite(linear_step_)) return last_.loss;
  add_scaled(x, 1, linear_step_);
  bounds.project(x);
  return trial_loss(x);
}

double RowResiduals::gauss_newton_model(ConstSpan x, Matrix& gram, Span slope) {
  remember_linearization(x);
  copy(gram.values(), last_.gram.values());
  copy(slope, last_.slope);
  return last_.loss;
}

bool RowResiduals::bend(ConstSpan x, ConstSpan direction, Span result) {
  if (!prepare(Need::bends, x, direction, Grade::rough)) return false;
  slope_pass(Need::bends, result, nullptr);
  return true;
}

void RowResiduals::fold(ConstSpan x, TriangularFactor& factor) {
  prepare(Need::slopes, x, {}, Grade::near);
  for (Part& part : parts_) part.factor.clear();
  pass(Need::slopes, [&](Part& part, MatrixView<double> block) {
    // An infinite column, which belongs to a parameter that is held still, would spoil the others.
    for (std::size_t j = 0; j <= size_; ++j) {
      const Span column = block.row(j);
      scale(column, 1 / std::sqrt(static_cast<double>(rows_)));
      if (!(dot(column, column) < infinity)) std::ranges::fill(column, 0);
    }
    part.factor.add_rows(MatrixView<const double>(block.transposed()));
  });
  for (const Part& part : parts_) factor.merge(part.factor);
}

std::size_t RowResiduals::first_bad_row(ConstSpan x) {
  prepare(Need::slopes, x, {}, Grade::rough);
  for (std::size_t first = 0; first < rows_; first += block_rows_) {
    const MatrixView<double> block = fill_block(Need::slopes, 0, first, std::min(block_rows_, rows_ - first));
    for (std::size_t i = 0; i < block.columns; ++i) {
      for (std::size_t j = 0; j <= size_; ++j) {
        if (!std::isfinite(block(j, i) * block(size_, i))) return first + i;
      }
    }
  }
  return rows_;
}

Objective RowResiduals::objective() {
  Objective objective;
  objective.loss = [this](ConstSpan x) { return loss(x); };
  objective.loss_and_gradient = [this](ConstSpan x, Span gradient) {
    const double value = loss_and_slope(x, gradient);
    scale(gradient, 2);
    return value;
  };
  objective.exact = exact_slopes;
  objective.quadratic = is_linear();
  return objective;
}

}  // namespace thalweg::curve
