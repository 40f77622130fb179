#include "kernels/fold_kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <thalweg/base/parallel.hpp>

#include "kernels/reflections.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fold_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, fold_granule / 2>;

double sum_of(hn::Vec<Tag> lanes) { return hn::GetLane(hn::SumOfLanes(Tag{}, lanes)); }

double column_dot(const double* a, const double* b, std::size_t height) {
  const Tag d;
  const std::size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d), odd = even;
  for (std::size_t i = 0; i < height; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
    odd = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), odd);
  }
  return sum_of(hn::Add(even, odd));
}

// The length of [top; column], or 0 if the column has nothing to fold in.
double joint_length(double top, const double* column, std::size_t height) {
  const double squares = column_dot(column, column, height);
  if (squares > 1e-280 && squares < 1e280 && std::abs(top) < 1e140) return std::sqrt(squares + top * top);
  if (std::isnan(squares)) return squares;
  double largest = 0;
  for (std::size_t i = 0; i < height; ++i) largest = std::max(largest, std::abs(column[i]));
  if (largest < std::numeric_limits<double>::min()) return 0;
  double scaled = 0;
  for (std::size_t i = 0; i < height; ++i) scaled += (column[i] / largest) * (column[i] / largest);
  return std::hypot(top, largest * std::sqrt(scaled));
}

// Applies I - tau [1; v][1; v]ᵀ to `Count` neighbouring columns, whose first entries are `tops`.
template <std::size_t Count>
HWY_INLINE void reflect(const double* v, double tau, double* tops, double* columns, std::size_t height) {
  const Tag d;
  const std::size_t lanes = hn::Lanes(d);
  hn::Vec<Tag> weights[Count];
  for (auto& weight : weights) weight = hn::Zero(d);
  for (std::size_t i = 0; i < height; i += lanes) {
    const auto piece = hn::LoadU(d, v + i);
    for (std::size_t c = 0; c < Count; ++c)
      weights[c] = hn::MulAdd(piece, hn::LoadU(d, columns + c * height + i), weights[c]);
  }
  for (std::size_t c = 0; c < Count; ++c) {
    const double weight = tau * (tops[c] + sum_of(weights[c]));
    tops[c] -= weight;
    weights[c] = hn::Set(d, weight);
  }
  for (std::size_t i = 0; i < height; i += lanes) {
    const auto piece = hn::LoadU(d, v + i);
    for (std::size_t c = 0; c < Count; ++c) {
      double* at = columns + c * height + i;
      hn::StoreU(hn::NegMulAdd(piece, weights[c], hn::LoadU(d, at)), d, at);
    }
  }
}

}  // namespace

// Reflects the columns before `size`, once for each pivot. `taus`, if given, gets the factors.
void fold_columns(Matrix& triangle, Range pivots, std::size_t size, double* block, std::size_t height,
                  double* taus) {
  const Tag d;
  for (std::size_t k = pivots.begin; k < pivots.end; ++k) {
    double* v = block + k * height;
    double* row = &triangle(k, 0);
    const double top = row[k];
    const double length = joint_length(top, v, height);
    if (length == 0) continue;
    row[k] = -std::copysign(length, top);
    const double tau = 1 - top / row[k];
    if (taus != nullptr) taus[k - pivots.begin] = tau;
    const auto shrink = hn::Set(d, 1 / (top - row[k]));
    for (std::size_t i = 0; i < height; i += hn::Lanes(d))
      hn::StoreU(hn::Mul(hn::LoadU(d, v + i), shrink), d, v + i);
    std::size_t j = k + 1;
    for (; j + 6 <= size; j += 6) reflect<6>(v, tau, row + j, block + j * height, height);
    for (; j + 2 <= size; j += 2) reflect<2>(v, tau, row + j, block + j * height, height);
    if (j < size) reflect<1>(v, tau, row + j, block + j * height, height);
  }
}

void fold_lengths(Matrix& triangle, const double* block, std::size_t height) {
  const Span lengths = triangle.row(triangle.rows() - 1);
  for (std::size_t j = triangle.rows() - 1; j < lengths.size(); ++j)
    if (const double length = joint_length(lengths[j], block + j * height, height); length != 0)
      lengths[j] = length;
}

}  // namespace thalweg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg {

HWY_EXPORT(fold_columns);
HWY_EXPORT(fold_lengths);

void fold_block(Matrix& triangle, double* block, std::size_t height) {
  if (triangle.rows() == 0) return;
  // With fewer columns to its right, a panel does not repay its matrix products.
  constexpr std::size_t panel = 16, least_others = 40;
  const std::size_t pivots = triangle.rows() - 1, size = triangle.columns();
  const MatrixView<double> columns{block, size, height};
  std::size_t first = 0;
  for (; first + panel <= pivots && first + panel + least_others <= size; first += panel) {
    const std::size_t end = first + panel;
    std::array<double, panel> taus{};
    HWY_DYNAMIC_DISPATCH(fold_columns)(triangle, {first, end}, end, block, height, taus.data());
    if (taus == std::array<double, panel>{}) continue;
    reflect_together(columns.middle_rows(first, panel), taus, columns.middle_rows(end, size - end),
                     triangle.view().middle_rows(first, panel).middle_columns(end, size - end).transposed());
  }
  HWY_DYNAMIC_DISPATCH(fold_columns)(triangle, {first, pivots}, size, block, height, nullptr);
  HWY_DYNAMIC_DISPATCH(fold_lengths)(triangle, block, height);
}

}  // namespace thalweg
#endif
