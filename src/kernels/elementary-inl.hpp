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
#include <numbers>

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

/// 2ᵏ eʳ, where x = k log 2 + r, with Taylor's series for eʳ. It leaves the ends of the range to libm, and so
/// takes little more than half the instructions of Highway's.
template <class D, class V>
HWY_INLINE V exp_of_doubles(D d, V x) {
  const auto number = [d](double value) HWY_ATTR { return hn::Set(d, value); };
  const V rounder = number(0x1.8p52);  // Adding it leaves a whole number in the lowest bits.
  const V rounded = hn::MulAdd(x, number(std::numbers::log2e), rounder), k = hn::Sub(rounded, rounder);
  const V r = hn::MulAdd(k, number(-0x1.a39ef35793c76p-33), hn::MulAdd(k, number(-0x1.62e42feep-1), x));
  const V r2 = hn::Mul(r, r), r4 = hn::Mul(r2, r2);
  // Terms n to n + 3 of the series, over rⁿ.
  const auto four_terms = [&](double n, double factorial) HWY_ATTR {
    const double a = 1 / factorial, b = a / (n + 1), c = b / (n + 2);
    return hn::MulAdd(r2, hn::MulAdd(r, number(c / (n + 3)), number(c)), hn::MulAdd(r, number(b), number(a)));
  };
  const V rest =
      hn::MulAdd(r4, hn::MulAdd(r4, four_terms(10, 3628800), four_terms(6, 720)), four_terms(2, 2));
  const V series = hn::Add(number(1), hn::MulAdd(r2, rest, r));
  const hn::RebindToUnsigned<D> bits;
  const V fast =
      hn::BitCast(d, hn::Add(hn::BitCast(bits, series), hn::ShiftLeft<52>(hn::BitCast(bits, rounded))));
  const auto moderate = hn::Le(hn::Abs(x), largest_exponent(d));
  if (HWY_LIKELY(hn::AllTrue(d, moderate))) return fast;
  return guarded(d, x, hn::Or(moderate, hn::Lt(x, number(-746))), hn::IfThenElseZero(moderate, fast),
                 std::exp);
}

template <class D, class V>
HWY_INLINE V exp(D d, V x) {
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(double)) return exp_of_doubles(d, x);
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
  if (size == 0) return;
  // The last vector overlaps the one before, so it is read before that is written. Fewer values are padded.
  HWY_ALIGN T tail[hn::MaxLanes(d)];
  const bool few = size < lanes;
  const std::size_t last = few ? 0 : size - lanes;
  hn::Store(few ? hn::Set(d, x[0]) : hn::LoadU(d, x + last), d, tail);
  if (few) std::memcpy(tail, x, size * sizeof(T));
  T* const tail_out = few ? tail : out + last;
  // One call site, so that a long function is inlined once.
  for (std::size_t i = 0; i < size; i += lanes) {
    hn::StoreU(function(d, hn::LoadU(d, i < last ? x + i : tail)), d, i < last ? out + i : tail_out);
  }
  if (few) std::memcpy(out, tail, size * sizeof(T));
}

}  // namespace thalweg::HWY_NAMESPACE::elementary
HWY_AFTER_NAMESPACE();

#endif
