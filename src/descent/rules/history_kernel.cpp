#include "descent/rules/history_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "descent/rules/history_kernel.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void inner_products_kernel(double* sums, const double* rows, std::size_t pairs, const double* change,
                           const double* gradient) {
  const hn::ScalableTag<double> d;
  // Row by row, so that memory is read as one stream.
  for (std::size_t row = 0; row < 2 * pairs; ++row, rows += history_block, sums += 2) {
    constexpr std::size_t chains = 4;
    hn::Vec<decltype(d)> with_change[chains], with_gradient[chains];
    for (std::size_t k = 0; k < chains; ++k) with_change[k] = with_gradient[k] = hn::Zero(d);
    for (std::size_t i = 0; i < history_block; i += chains * hn::Lanes(d)) {
      for (std::size_t k = 0; k < chains; ++k) {
        const std::size_t at = i + k * hn::Lanes(d);
        const auto values = hn::Load(d, rows + at);
        with_change[k] = hn::MulAdd(values, hn::Load(d, change + at), with_change[k]);
        with_gradient[k] = hn::MulAdd(values, hn::Load(d, gradient + at), with_gradient[k]);
      }
    }
    for (std::size_t k = 1; k < chains; ++k) {
      with_change[0] = hn::Add(with_change[0], with_change[k]);
      with_gradient[0] = hn::Add(with_gradient[0], with_gradient[k]);
    }
    sums[0] += hn::GetLane(hn::SumOfLanes(d, with_change[0]));
    sums[1] += hn::GetLane(hn::SumOfLanes(d, with_gradient[0]));
  }
}

void weighted_rows_kernel(Span out, double factor, const double* rows, std::size_t count,
                          const double* weights) {
  const hn::ScalableTag<double> d;
  alignas(64) double sum[history_block] = {};
  for (std::size_t row = 0; row < count; row += 2, rows += 2 * history_block) {
    const auto first = hn::Set(d, weights[row]), second = hn::Set(d, weights[row + 1]);
    for (std::size_t i = 0; i < history_block; i += hn::Lanes(d)) {
      const auto part = hn::MulAdd(first, hn::Load(d, rows + i), hn::Load(d, sum + i));
      hn::Store(hn::MulAdd(second, hn::Load(d, rows + history_block + i), part), d, sum + i);
    }
  }
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = factor * out[i] + sum[i];
}

}  // namespace thalweg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg {

HWY_EXPORT(inner_products_kernel);
HWY_EXPORT(weighted_rows_kernel);

void add_inner_products(double* sums, const double* rows, std::size_t pairs, const double* change,
                        const double* gradient) {
  HWY_DYNAMIC_DISPATCH(inner_products_kernel)(sums, rows, pairs, change, gradient);
}

void add_weighted_rows(Span out, double factor, const double* rows, std::size_t count,
                       const double* weights) {
  HWY_DYNAMIC_DISPATCH(weighted_rows_kernel)(out, factor, rows, count, weights);
}

}  // namespace thalweg
#endif
