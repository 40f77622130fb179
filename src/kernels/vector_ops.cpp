#include <thalweg/kernels/vector_ops.hpp>

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vector_ops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

double dot_kernel(const double* a, const double* b, std::size_t size) {
  const hn::ScalableTag<double> d;
  const std::size_t lanes = hn::Lanes(d);
  // Four sums hide the latency of the multiply-add.
  auto sum0 = hn::Zero(d), sum1 = sum0, sum2 = sum0, sum3 = sum0;
  std::size_t i = 0;
  for (; i + 4 * lanes <= size; i += 4 * lanes) {
    sum0 = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), sum0);
    sum1 = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), sum1);
    sum2 = hn::MulAdd(hn::LoadU(d, a + i + 2 * lanes), hn::LoadU(d, b + i + 2 * lanes), sum2);
    sum3 = hn::MulAdd(hn::LoadU(d, a + i + 3 * lanes), hn::LoadU(d, b + i + 3 * lanes), sum3);
  }
  for (; i + lanes <= size; i += lanes) sum0 = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), sum0);
  double sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sum0, sum1), hn::Add(sum2, sum3))));
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

void step_kernel(double* out, const double* x, double factor, const double* direction, std::size_t size) {
  const hn::ScalableTag<double> d;
  const auto factors = hn::Set(d, factor);
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    hn::StoreU(hn::MulAdd(factors, hn::LoadU(d, direction + i), hn::LoadU(d, x + i)), d, out + i);
  }
  for (; i < size; ++i) out[i] = x[i] + factor * direction[i];
}

}  // namespace thalweg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg {
namespace {

HWY_EXPORT(dot_kernel);
HWY_EXPORT(step_kernel);

}  // namespace

double detail::long_dot(ConstSpan a, ConstSpan b) {
  return HWY_DYNAMIC_DISPATCH(dot_kernel)(a.data(), b.data(), a.size());
}

void detail::long_step_from(Span out, ConstSpan x, double factor, ConstSpan direction) {
  HWY_DYNAMIC_DISPATCH(step_kernel)(out.data(), x.data(), factor, direction.data(), out.size());
}

double norm(ConstSpan x) {
  const double squares = dot(x, x);
  if (squares > 1e-280 && squares < infinity) return std::sqrt(squares);
  const double largest = max_abs(x);
  if (largest == 0 || !std::isfinite(largest)) return largest;
  double sum = 0;
  for (const double value : x) sum += (value / largest) * (value / largest);
  return largest * std::sqrt(sum);
}

double max_abs(ConstSpan x) {
  double largest = 0;
  for (const double value : x) {
    if (std::isnan(value)) return value;
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

bool all_finite(ConstSpan x) { return std::isfinite(dot(x, x)) || std::isfinite(max_abs(x)); }

void scale(Span x, double factor) {
  for (double& value : x) value *= factor;
}

void copy(Span out, ConstSpan x) { std::copy(x.begin(), x.end(), out.begin()); }

void multiply(Span out, const Matrix& matrix, ConstSpan x) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = dot(matrix.row(i), x);
}

}  // namespace thalweg
#endif
