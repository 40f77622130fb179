#include "models/glm/block.hpp"

#include <algorithm>
#include <numeric>

#include "base/huge_pages.hpp"
#include "models/glm/sparse_sweep.hpp"

namespace thalweg::glm {
namespace {

// Shorter rows would leave the vectors of a row-major kernel mostly empty.
constexpr std::size_t shortest_row_read_in_place = 12;
constexpr std::size_t block_values = 12800;

template <class T>
bool read_by_rows(MatrixView<const T> x) {
  return x.column_stride == 1 && x.columns >= shortest_row_read_in_place;
}

// `pairs` holds a coefficient and a sum for each column.
template <bool centred>
void add_sparse_scores(double* scores, const Block& block, const double* pairs) {
  const SparseView x = *block.design().sparse();
  const auto term = [&](std::int64_t at) {
    return sparse_value<centred>(block.design(), x, at) * pairs[2 * std::int64_t{x.indices[at]}];
  };
  for (std::size_t i = block.rows().begin; i < block.rows().end; ++i) {
    double even = 0, odd = 0;
    std::int64_t at = x.starts[i];
    for (; at + 1 < x.starts[i + 1]; at += 2) even += term(at), odd += term(at + 1);
    if (at < x.starts[i + 1]) even += term(at);
    *scores++ += even + odd;
  }
}

template <bool centred>
void add_sparse_rows(double* pairs, const Block& block, const double* slopes) {
  const SparseView x = *block.design().sparse();
  for (std::size_t i = block.rows().begin; i < block.rows().end; ++i) {
    const double slope = *slopes++;
    for (std::int64_t at = x.starts[i], end = x.starts[i + 1]; at < end; ++at) {
      pairs[2 * std::int64_t{x.indices[at]} + 1] += slope * sparse_value<centred>(block.design(), x, at);
    }
  }
}

}  // namespace

Block::Block(const StandardDesign& design, std::size_t outputs)
    : design_(&design),
      outputs_(outputs),
      stride_((std::min(design.rows, most_rows) / row_granule + 1) * row_granule) {}

std::size_t Block::best_height(const StandardDesign& design) {
  if (design.sparse() != nullptr) return 32;
  const auto* doubles = std::get_if<0>(&design.view);
  if (!(doubles != nullptr ? read_by_rows(*doubles) : read_by_rows(std::get<1>(design.view)))) {
    return design.columns > 64 ? most_rows / 2 : most_rows;
  }
  return std::clamp(block_values / design.columns / 4 * 4, std::size_t{4}, most_rows);
}

void Block::select(Range rows) {
  rows_ = rows;
  if (const auto* doubles = std::get_if<0>(&design_->view)) select_dense(*doubles);
  if (const auto* floats = std::get_if<1>(&design_->view)) select_dense(*floats);
}

template <class T>
void Block::select_dense(MatrixView<const T> x) {
  x = x.middle_rows(rows_.begin, rows_.size());
  if (read_by_rows(x) || (x.row_stride == 1 && x.column_stride != 1)) {
    dense_ = x;
    return;
  }
  copy_.resize(stride_ * x.columns);
  for (std::size_t j = 0; j < x.columns; ++j) {
    for (std::size_t i = 0; i < x.rows; ++i) copy_[j * stride_ + i] = x(i, j);
  }
  dense_ = MatrixView<const double>{copy_.data(), x.rows, x.columns, 1, stride_};
}

void Multiplier::begin(const StandardDesign& design, ConstSpan theta, bool precise) {
  design_ = &design;
  size_ = theta.size();
  reserve_large(store_, 2 * size_);
  store_.assign(2 * size_, 0.0);
  precise_sums_.assign(precise ? size_ : 0, 0);
  for (std::size_t first = 0; first < size_; first += design.width()) {
    store_[coefficient_at(first)] = theta[first];
    for (std::size_t j = 0; j < design.columns; ++j) {
      store_[coefficient_at(first + 1 + j)] = theta[first + 1 + j] * design.factor[j];
    }
  }
}

void Multiplier::scores(const Block& block, double* scores) const {
  for (std::size_t first = 0; first < size_; first += design_->width(), scores += block.stride()) {
    std::fill_n(scores, block.rows().size(), store_[coefficient_at(first)]);
    const double* coefficients = store_.data() + coefficient_at(first + 1);
    if (design_->sparse() == nullptr) {
      add_scores(scores, block.dense(), design_->centre.data(), coefficients);
    } else {
      (design_->centred ? add_sparse_scores<true> : add_sparse_scores<false>)(scores, block, coefficients);
    }
  }
}

void Multiplier::add(const Block& block, const double* slopes) {
  const Range rows = block.rows();
  for (std::size_t first = 0; first < size_; first += design_->width(), slopes += block.stride()) {
    if (!precise_sums_.empty()) {
      long double* sums = &precise_sums_[first];
      for (std::size_t i = 0; i < rows.size(); ++i) sums[0] += slopes[i];
      design_->for_each_entry(rows, [&](std::size_t i, std::size_t j, double x) {
        sums[j + 1] += static_cast<long double>(x) * slopes[i - rows.begin];
      });
      continue;
    }
    store_[sum_at(first)] += std::reduce(slopes, slopes + rows.size());
    if (design_->sparse() == nullptr) {
      add_rows(store_.data() + sum_at(first + 1), block.dense(), design_->centre.data(), slopes);
    } else {
      double* pairs = store_.data() + coefficient_at(first + 1);
      (design_->centred ? add_sparse_rows<true> : add_sparse_rows<false>)(pairs, block, slopes);
    }
  }
}

double Multiplier::add_squared_misses(const Block& block, ConstSpan targets, ConstSpan weights) {
  double loss = 0;
  sweep_sparse_rows(*design_, block.rows(), store_.data(), [&](std::size_t i, double score) {
    const double weight = weights.empty() ? 1 : weights[i], miss = weight > 0 ? score - targets[i] : 0;
    loss += weight * miss * miss;
    return 2 * weight * miss;
  });
  return loss;
}

void Multiplier::write_sums(Span out) const {
  const auto sum = [&](std::size_t index) {
    return precise_sums_.empty() ? store_[sum_at(index)] : static_cast<double>(precise_sums_[index]);
  };
  for (std::size_t first = 0; first < size_; first += design_->width()) {
    out[first] = sum(first);
    for (std::size_t j = 0; j < design_->columns; ++j) {
      out[first + 1 + j] = sum(first + 1 + j) * design_->factor[j];
    }
  }
}

}  // namespace thalweg::glm
