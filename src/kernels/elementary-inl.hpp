// Elementary functions of one vector, float or double, for fused kernels. Include it after
// <hwy/foreach_target.h>; the guard toggles so that it is compiled once for each instruction set.
#if defined(THALWEG_KERNELS_ELEMENTARY_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef THALWEG_KERNELS_ELEMENTARY_INL_HPP
#undef THALWEG_KERNELS_ELEMENTARY_INL_HPP
#else
#define THALWEG_KERNELS_ELEMENTARY_INL_HPP
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace thalweg::HWY_NAMESPACE::elementary {

namespace hn = hwy::HWY_NAMESPACE;

template <class D, class V = hn::Vec<D>>
HWY_NOINLINE V libm_by_lane(D d, V x, double (*libm)(double)) {
  using T = hn::TFromD<D>;
  HWY_ALIGN T lanes[hn::MaxLanes(D{})];
  hn::Store(x, d, lanes);
  for (std::size_t i = 0; i < hn::Lanes(d); ++i) lanes[i] = static_cast<T>(libm(lanes[i]));
  return hn::Load(d, lanes);
}

/// Highway's functions return finite garbage outside their ranges. This keeps `fast` in the lanes that are
/// `in_range`, and asks libm for the rest. NaN fails every comparison, so it is never in range.
template <class D, class V, class Mask>
HWY_INLINE V guarded(D d, V x, Mask in_range, V fast, double (*libm)(double)) {
  if (HWY_LIKELY(hn::AllTrue(d, in_range))) return fast;
  return hn::IfThenElse(in_range, fast, libm_by_lane(d, x, libm));
}

template <class D>
HWY_INLINE hn::Vec<D> largest_exponent(D d) {
  return hn::Set(d, sizeof(hn::TFromD<D>) == sizeof(float) ? 87 : 706);
}

template <class D, class V>
HWY_INLINE auto finite_and_above(D d, V x, hn::TFromD<D> floor) {
  return hn::And(hn::Gt(x, hn::Set(d, floor)),
                 hn::Le(x, hn::Set(d, std::numeric_limits<hn::TFromD<D>>::max())));
}

/// Whether Highway can reduce the angle to one period without losing digits.
template <class D, class V>
HWY_INLINE auto moderate_angle(D d, V x) {
  return hn::Le(hn::Abs(x), hn::Set(d, 39000));
}

template <class D, class V>
HWY_INLINE V exp(D d, V x) {
  const auto in_range = hn::Le(x, largest_exponent(d));
  // The floor keeps the conversion of the exponent to an integer defined.
  const V safe = hn::Max(hn::IfThenElseZero(in_range, x), hn::Set(d, -1001));
  return guarded(d, x, in_range, hn::Exp(d, safe), std::exp);
}

template <class D, class V>
HWY_INLINE V expm1(D d, V x) {
  const auto in_range = hn::Le(x, largest_exponent(d));
  const V safe = hn::Max(hn::IfThenElseZero(in_range, x), hn::Set(d, -50));
  return guarded(d, x, in_range, hn::CopySign(hn::Expm1(d, safe), x), std::expm1);
}

template <class D, class V>
HWY_INLINE V log(D d, V x) {
  return guarded(d, x, finite_and_above(d, x, 0), hn::Log(d, x), std::log);
}

template <class D, class V>
HWY_INLINE V log1p(D d, V x) {
  return guarded(d, x, finite_and_above(d, x, -1), hn::Log1p(d, x), std::log1p);
}

template <class D, class V>
HWY_INLINE V sin(D d, V x) {
  const auto in_range = moderate_angle(d, x);
  const V fast = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), x, hn::Sin(d, hn::IfThenElseZero(in_range, x)));
  return guarded(d, x, in_range, fast, std::sin);
}

template <class D, class V>
HWY_INLINE V cos(D d, V x) {
  const auto in_range = moderate_angle(d, x);
  return guarded(d, x, in_range, hn::Cos(d, hn::IfThenElseZero(in_range, x)), std::cos);
}

template <class D, class V>
HWY_INLINE V tan(D d, V x) {
  return hn::Div(sin(d, x), cos(d, x));
}

template <class D, class V>
HWY_INLINE V atan(D d, V x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Atan(d, x));
}

template <class D, class V>
HWY_INLINE V sinh(D d, V x) {
  const auto in_range = hn::Le(hn::Abs(x), largest_exponent(d));
  return guarded(d, x, in_range, hn::Sinh(d, hn::IfThenElseZero(in_range, x)), std::sinh);
}

template <class D, class V>
HWY_INLINE V cosh(D d, V x) {
  const auto in_range = hn::Le(hn::Abs(x), largest_exponent(d));
  const V half = hn::Set(d, 0.5);
  const V grown = hn::Exp(d, hn::IfThenElseZero(in_range, hn::Abs(x)));
  return guarded(d, x, in_range, hn::MulAdd(half, grown, hn::Div(half, grown)), std::cosh);
}

template <class D, class V>
HWY_INLINE V tanh(D d, V x) {
  const V saturated = hn::Set(d, 20);
  const V size = hn::IfThenElse(hn::Lt(hn::Abs(x), saturated), hn::Abs(x), saturated);
  return hn::IfThenElse(hn::IsNaN(x), x, hn::CopySignToAbs(hn::Tanh(d, size), x));
}

/// 1 / (1 + exp(-x)), accurate in both tails.
template <class D, class V>
HWY_INLINE V logistic(D d, V x) {
  const V one = hn::Set(d, 1);
  const V small = exp(d, hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(d)), small, one), hn::Add(one, small));
}

/// out[i] <- function(d, x[i]) for `size` values, touching no memory past them; `out` may be `x`. Mark a
/// lambda with HWY_ATTR.
template <class T, class Function>
HWY_INLINE void for_each_vector(T* out, const T* x, std::size_t size, const Function& function) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  HWY_ALIGN T tail[hn::MaxLanes(d)];
  // One call site, so that a long function is inlined once.
  for (std::size_t i = 0; i < size; i += lanes) {
    const bool whole = i + lanes <= size;
    if (HWY_UNLIKELY(!whole)) {
      hn::Store(hn::Set(d, x[i]), d, tail);
      std::memcpy(tail, x + i, (size - i) * sizeof(T));
    }
    hn::StoreU(function(d, hn::LoadU(d, whole ? x + i : tail)), d, whole ? out + i : tail);
    if (HWY_UNLIKELY(!whole)) std::memcpy(out + i, tail, (size - i) * sizeof(T));
  }
}

}  // namespace thalweg::HWY_NAMESPACE::elementary
HWY_AFTER_NAMESPACE();

#endif
