#include <thalweg/kernels/elementary.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/elementary.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE {

void apply_elementary(Elementary function, std::span<double> out, std::span<const double> x) {
  const auto map = [&](const auto& of_vector)
                       HWY_ATTR { elementary::for_each_vector(out.data(), x.data(), x.size(), of_vector); };
  switch (function) {
    case Elementary::exp:
      return map([](auto d, auto v) HWY_ATTR { return elementary::exp(d, v); });
    case Elementary::expm1:
      return map([](auto d, auto v) HWY_ATTR { return elementary::expm1(d, v); });
    case Elementary::log:
      return map([](auto d, auto v) HWY_ATTR { return elementary::log(d, v); });
    case Elementary::log1p:
      return map([](auto d, auto v) HWY_ATTR { return elementary::log1p(d, v); });
    case Elementary::sqrt:
      return map([](auto, auto v) HWY_ATTR { return hwy::HWY_NAMESPACE::Sqrt(v); });
    case Elementary::sin:
      return map([](auto d, auto v) HWY_ATTR { return elementary::sin(d, v); });
    case Elementary::cos:
      return map([](auto d, auto v) HWY_ATTR { return elementary::cos(d, v); });
    case Elementary::tan:
      return map([](auto d, auto v) HWY_ATTR { return elementary::tan(d, v); });
    case Elementary::atan:
      return map([](auto d, auto v) HWY_ATTR { return elementary::atan(d, v); });
    case Elementary::sinh:
      return map([](auto d, auto v) HWY_ATTR { return elementary::sinh(d, v); });
    case Elementary::cosh:
      return map([](auto d, auto v) HWY_ATTR { return elementary::cosh(d, v); });
    case Elementary::tanh:
      return map([](auto d, auto v) HWY_ATTR { return elementary::tanh(d, v); });
  }
}

}  // namespace thalweg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg {

HWY_EXPORT(apply_elementary);

void apply(Elementary function, std::span<double> out, std::span<const double> x) {
  HWY_DYNAMIC_DISPATCH(apply_elementary)(function, out, x);
}

}  // namespace thalweg
#endif
