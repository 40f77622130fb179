#include "descent/rules/update_kernel.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "descent/rules/update_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Whole vectors first, then the rest one lane at a time.
template <class T, class Body>
HWY_INLINE void for_lanes(std::size_t size, const Body& body) {
  const hn::ScalableTag<T> whole;
  std::size_t i = 0;
  for (; i + hn::Lanes(whole) <= size; i += hn::Lanes(whole)) body(whole, i);
  for (; i < size; ++i) body(hn::CappedTag<T, 1>(), i);
}

// A running mean whose input has gone to zero would decay into subnormal numbers, which are slow.
template <class D, class V>
HWY_INLINE V flushed(D d, V value) {
  constexpr auto smallest = 16 * std::numeric_limits<hn::TFromD<D>>::min();
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(value), hn::Set(d, smallest)), value);
}

template <class T>
void plain_kernel(const Update& step, std::span<T> x, const T* gradient) {
  const auto rate = static_cast<T>(step.rate), shrink = static_cast<T>(step.shrink);
  for_lanes<T>(x.size(), [&](auto d, std::size_t i) HWY_ATTR {
    const auto move = hn::Mul(hn::Set(d, rate), hn::LoadU(d, gradient + i));
    hn::StoreU(hn::MulSub(hn::Set(d, shrink), hn::LoadU(d, &x[i]), move), d, &x[i]);
  });
}

template <class T>
void momentum_kernel(const Update& step, std::span<T> x, const T* gradient, T* velocity) {
  const auto rate = static_cast<T>(step.rate), shrink = static_cast<T>(step.shrink);
  const auto momentum = static_cast<T>(step.momentum);
  const bool look_ahead = step.look_ahead;
  for_lanes<T>(x.size(), [&](auto d, std::size_t i) HWY_ATTR {
    const auto push = hn::Mul(hn::Set(d, rate), hn::LoadU(d, gradient + i));
    auto move = flushed(d, hn::MulSub(hn::Set(d, momentum), hn::LoadU(d, velocity + i), push));
    hn::StoreU(move, d, velocity + i);
    if (look_ahead) move = hn::MulSub(hn::Set(d, momentum), move, push);
    hn::StoreU(hn::MulAdd(hn::Set(d, shrink), hn::LoadU(d, &x[i]), move), d, &x[i]);
  });
}

template <class T>
void adam_kernel(const Update& step, std::span<T> x, const T* gradient, T* mean, T* mean_square) {
  const auto rate = static_cast<T>(step.rate), shrink = static_cast<T>(step.shrink);
  const auto floor = static_cast<T>(step.floor), fresh = static_cast<T>(1 - step.momentum);
  const auto fresh_square = static_cast<T>(1 - step.square_memory);
  for_lanes<T>(x.size(), [&](auto d, std::size_t i) HWY_ATTR {
    const auto slope = hn::LoadU(d, gradient + i);
    auto m = hn::LoadU(d, mean + i);
    auto v = hn::LoadU(d, mean_square + i);
    m = flushed(d, hn::MulAdd(hn::Set(d, fresh), hn::Sub(slope, m), m));
    v = flushed(d, hn::MulAdd(hn::Set(d, fresh_square), hn::MulSub(slope, slope, v), v));
    hn::StoreU(m, d, mean + i);
    hn::StoreU(v, d, mean_square + i);
    const auto move = hn::Div(hn::Mul(hn::Set(d, rate), m), hn::Add(hn::Sqrt(v), hn::Set(d, floor)));
    hn::StoreU(hn::MulSub(hn::Set(d, shrink), hn::LoadU(d, &x[i]), move), d, &x[i]);
  });
}

template <class T>
const UpdateKernels<T> rule_kernels{plain_kernel<T>, momentum_kernel<T>, adam_kernel<T>};

// Highway's dispatch takes no templates.
const UpdateKernels<float>* float_updates() { return &rule_kernels<float>; }
const UpdateKernels<double>* double_updates() { return &rule_kernels<double>; }

}  // namespace thalweg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg {

HWY_EXPORT(float_updates);
HWY_EXPORT(double_updates);

template <>
const UpdateKernels<float>& update_kernels() {
  return *HWY_DYNAMIC_DISPATCH(float_updates)();
}

template <>
const UpdateKernels<double>& update_kernels() {
  return *HWY_DYNAMIC_DISPATCH(double_updates)();
}

}  // namespace thalweg
#endif
