#include "network/layer_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/layer_kernel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
void activate(Activation activation, T* values, T* slopes, std::size_t size) {
  const hn::CappedTag<T, kernel_slack> d;
  using V = hn::Vec<decltype(d)>;
  const V one = hn::Set(d, 1);
  // `function` replaces its argument by the value, and returns the slope.
  const auto map = [&](const auto& function) HWY_ATTR {
    for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
      V x = hn::LoadU(d, values + i);
      hn::StoreU(function(x), d, slopes + i);
      hn::StoreU(x, d, values + i);
    }
  };
  switch (activation) {
    case Activation::relu:
      return map([&](V& x) HWY_ATTR {
        const auto off = hn::Le(x, hn::Zero(d));  // False for NaN, which must pass through.
        x = hn::IfThenZeroElse(off, x);
        return hn::IfThenZeroElse(off, one);
      });
    case Activation::tanh:
      return map([&](V& x) HWY_ATTR {
        x = elementary::tanh(d, x);
        return hn::NegMulAdd(x, x, one);
      });
    case Activation::gelu:
      // x * logistic(u), where u = 2 sqrt(2 / pi) (x + 0.044715 x^3).
      return map([&](V& x) HWY_ATTR {
        const V linear = hn::Set(d, static_cast<T>(1.5957691216057308));
        const V cubic = hn::Mul(hn::Set(d, static_cast<T>(1.5957691216057308 * 0.044715)), hn::Mul(x, x));
        const V gate = elementary::logistic(d, hn::Mul(x, hn::Add(linear, cubic)));
        x = hn::Mul(x, gate);
        return hn::MulAdd(hn::NegMulAdd(x, gate, x), hn::MulAdd(hn::Set(d, 3), cubic, linear), gate);
      });
    case Activation::logistic:
      return map([&](V& x) HWY_ATTR {
        x = elementary::logistic(d, x);
        return hn::NegMulAdd(x, x, x);
      });
    case Activation::identity:
      return map([&](V&) HWY_ATTR { return one; });
  }
}

template <class T>
void multiply(T* values, const T* factors, std::size_t size) {
  const hn::CappedTag<T, kernel_slack> d;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    hn::StoreU(hn::Mul(hn::LoadU(d, values + i), hn::LoadU(d, factors + i)), d, values + i);
  }
}

}  // namespace

LayerKernels<float> float_layer_kernels() { return {activate<float>, multiply<float>}; }
LayerKernels<double> double_layer_kernels() { return {activate<double>, multiply<double>}; }

}  // namespace thalweg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg {

HWY_EXPORT(float_layer_kernels);
HWY_EXPORT(double_layer_kernels);

template <>
LayerKernels<float> layer_kernels() {
  return HWY_DYNAMIC_DISPATCH(float_layer_kernels)();
}

template <>
LayerKernels<double> layer_kernels() {
  return HWY_DYNAMIC_DISPATCH(double_layer_kernels)();
}

}  // namespace thalweg
#endif
