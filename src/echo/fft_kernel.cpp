// The even and the odd samples are the real and imaginary parts of n complex points. These go through
// Stockham passes of radix 4, which need no reordering, and one plain transform of the factor that is left.
#include <cmath>
#include <numbers>
#include <utility>

#include "echo/fft.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "echo/fft_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::echo::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, Fft::grain / 8>;
constexpr Tag tag;

template <class T>
struct Parts {
  T real;
  T imaginary;
};
using Points = Parts<float*>;
using ConstPoints = Parts<const float*>;

template <class D, class P>
HWY_INLINE Parts<hn::Vec<D>> load(D d, P from, std::size_t at) {
  return {hn::LoadU(d, from.real + at), hn::LoadU(d, from.imaginary + at)};
}

template <class D>
HWY_INLINE void store(Parts<hn::Vec<D>> z, D d, Points to, std::size_t at) {
  hn::StoreU(z.real, d, to.real + at);
  hn::StoreU(z.imaginary, d, to.imaginary + at);
}

template <class V>
HWY_INLINE Parts<V> plus(Parts<V> a, Parts<V> b) {
  return {hn::Add(a.real, b.real), hn::Add(a.imaginary, b.imaginary)};
}

template <class V>
HWY_INLINE Parts<V> minus(Parts<V> a, Parts<V> b) {
  return {hn::Sub(a.real, b.real), hn::Sub(a.imaginary, b.imaginary)};
}

template <class V>
HWY_INLINE Parts<V> times(Parts<V> a, Parts<V> b) {
  return {hn::NegMulAdd(a.imaginary, b.imaginary, hn::Mul(a.real, b.real)),
          hn::MulAdd(a.imaginary, b.real, hn::Mul(a.real, b.imaginary))};
}

/// a, b <- a - i b, a + i b
template <class V>
HWY_INLINE void cross(Parts<V>& a, Parts<V>& b) {
  const Parts<V> first{hn::Add(a.real, b.imaginary), hn::Sub(a.imaginary, b.real)};
  b = {hn::Sub(a.real, b.imaginary), hn::Add(a.imaginary, b.real)};
  a = first;
}

/// Transforms four points, and turns the last three by their roots.
template <class Z>
HWY_INLINE void butterfly(Z (&z)[4], const Z (&roots)[3]) {
  const Z even = plus(z[0], z[2]), odd = plus(z[1], z[3]);
  Z first = minus(z[0], z[2]), third = minus(z[1], z[3]);
  cross(first, third);
  z[0] = plus(even, odd);
  z[1] = times(first, roots[0]);
  z[2] = times(minus(even, odd), roots[1]);
  z[3] = times(third, roots[2]);
}

/// Row j of the plan's roots.
HWY_INLINE ConstPoints roots_of(const Fft::Plan& plan, std::size_t j) {
  const float* row = plan.roots.data() + 2 * j * plan.points;
  return {row, row + plan.points};
}

// Here each lane has a root of its own.
HWY_INLINE void first_pass(const Fft::Plan& plan, Points from, Points to) {
  const std::size_t quarter = plan.points / 4;
  const ConstPoints rows[] = {roots_of(plan, 1), roots_of(plan, 2), roots_of(plan, 3)};
  for (std::size_t p = 0; p < quarter; p += hn::Lanes(tag)) {
    Parts<hn::Vec<Tag>> z[4], roots[3];
    for (std::size_t j = 0; j < 4; ++j) z[j] = load(tag, from, p + j * quarter);
    for (std::size_t j = 0; j < 3; ++j) roots[j] = load(tag, rows[j], p);
    butterfly(z, roots);
    hn::StoreInterleaved4(z[0].real, z[1].real, z[2].real, z[3].real, tag, to.real + 4 * p);
    hn::StoreInterleaved4(z[0].imaginary, z[1].imaginary, z[2].imaginary, z[3].imaginary, tag,
                          to.imaginary + 4 * p);
  }
}

// Runs of `run` points share a root.
template <class D>
HWY_INLINE void later_pass(D d, const Fft::Plan& plan, std::size_t run, Points from, Points to) {
  const std::size_t quarter = plan.points / 4;
  const ConstPoints rows[] = {roots_of(plan, 1), roots_of(plan, 2), roots_of(plan, 3)};
  for (std::size_t p = 0; p < quarter; p += run) {
    Parts<hn::Vec<D>> z[4], roots[3];
    for (std::size_t j = 0; j < 3; ++j)
      roots[j] = {hn::Set(d, rows[j].real[p]), hn::Set(d, rows[j].imaginary[p])};
    for (std::size_t q = 0; q < run; q += hn::Lanes(d)) {
      for (std::size_t j = 0; j < 4; ++j) z[j] = load(d, from, p + q + j * quarter);
      butterfly(z, roots);
      for (std::size_t j = 0; j < 4; ++j) store(z[j], d, to, 4 * p + q + j * run);
    }
  }
}

// Outputs j and -j share their sums of cosines and of sines.
HWY_INLINE void last_pass(const Fft::Plan& plan, std::size_t run, Points from, Points to) {
  const std::size_t n = plan.points;
  const ConstPoints roots = roots_of(plan, 1);
  for (std::size_t j = 0; 2 * j <= n; j += run) {
    for (std::size_t q = 0; q < run; q += hn::Lanes(tag)) {
      Parts<hn::Vec<Tag>> cosines = load(tag, from, q), sines{hn::Zero(tag), hn::Zero(tag)};
      for (std::size_t k = run, angle = j; k < n; k += run, angle += angle + j < n ? j : j - n) {
        const auto z = load(tag, from, k + q);
        const auto c = hn::Set(tag, roots.real[angle]), s = hn::Set(tag, roots.imaginary[angle]);
        cosines = {hn::MulAdd(c, z.real, cosines.real), hn::MulAdd(c, z.imaginary, cosines.imaginary)};
        sines = {hn::NegMulAdd(s, z.real, sines.real), hn::NegMulAdd(s, z.imaginary, sines.imaginary)};
      }
      cross(cosines, sines);
      store(sines, tag, to, (j == 0 ? 0 : n - j) + q);
      store(cosines, tag, to, j + q);
    }
  }
}

/// Returns whichever of the two holds the transform of `points`.
Points transform(const Fft::Plan& plan, Points points, Points spare) {
  first_pass(plan, points, spare);
  later_pass(hn::CappedTag<float, 4>(), plan, 4, spare, points);
  std::size_t run = 16;
  for (; (plan.points & (4 * run - 1)) == 0; run *= 4) {
    later_pass(tag, plan, run, points, spare);
    std::swap(points, spare);
  }
  if (run == plan.points) return points;
  last_pass(plan, run, points, spare);
  return spare;
}

/// With a = from[k] and b = from[n - k]*: to[k] <- scale (a + b + sign i exp(sign i π k / n) (a - b)).
/// That turns the transform of the points into that of the samples, and with the other sign back.
void untangle(const Fft::Plan& plan, ConstPoints from, float sign, float scale, Points to) {
  const std::size_t n = plan.points, lanes = hn::Lanes(tag);
  const ConstPoints roots = roots_of(plan, 0);
  const auto scales = hn::Set(tag, scale);
  for (std::size_t k = 0; k < n; k += lanes) {
    const auto a = load(tag, from, k), mirror = load(tag, from, n + 1 - lanes - k),
               root = load(tag, roots, k);
    const decltype(a) b{hn::Reverse(tag, mirror.real), hn::Neg(hn::Reverse(tag, mirror.imaginary))};
    const auto z =
        plus(plus(a, b), times(minus(a, b), {root.imaginary, hn::Mul(hn::Set(tag, sign), root.real)}));
    store({hn::Mul(scales, z.real), hn::Mul(scales, z.imaginary)}, tag, to, k);
  }
}

HWY_INLINE Points half_of(Fft::Plan& plan, std::size_t half) {
  float* real = plan.work.data() + 2 * half * plan.stride;
  return {real, real + plan.stride};
}

void forward_fft(Fft::Plan& plan, const float* samples, float* spectrum) {
  const std::size_t n = plan.points;
  const Points points = half_of(plan, 0);
  for (std::size_t k = 0; k < n; k += hn::Lanes(tag)) {
    Parts<hn::Vec<Tag>> z;
    hn::LoadInterleaved2(tag, samples + 2 * k, z.real, z.imaginary);
    store(z, tag, points, k);
  }
  const Points z = transform(plan, points, half_of(plan, 1));
  z.real[n] = z.real[0];
  z.imaginary[n] = z.imaginary[0];
  untangle(plan, {z.real, z.imaginary}, -1, 0.5F, {spectrum, spectrum + plan.stride});
  spectrum[n] = z.real[0] - z.imaginary[0];
  spectrum[plan.stride + n] = 0;
}

// With the real and imaginary parts exchanged before and after it, a transform runs backwards.
void inverse_fft(Fft::Plan& plan, const float* spectrum, float* samples) {
  const std::size_t n = plan.points;
  const float scale = 0.5F / static_cast<float>(n);
  const Points points = half_of(plan, 0);
  untangle(plan, {spectrum, spectrum + plan.stride}, 1, scale, points);
  points.real[0] = scale * (spectrum[0] + spectrum[n]);
  points.imaginary[0] = scale * (spectrum[0] - spectrum[n]);
  const Points exchanged = transform(plan, {points.imaginary, points.real}, half_of(plan, 1));
  for (std::size_t k = 0; k < n; k += hn::Lanes(tag)) {
    const auto z = load(tag, exchanged, k);
    hn::StoreInterleaved2(z.imaginary, z.real, tag, samples + 2 * k);
  }
}

}  // namespace thalweg::echo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::echo {

HWY_EXPORT(forward_fft);
HWY_EXPORT(inverse_fft);

Fft::Fft(std::size_t size) : plan_{.points = size / 2, .stride = size / 2 + line_floats} {
  const std::size_t n = plan_.points;
  plan_.roots.resize(8 * n);
  plan_.work.resize(4 * plan_.stride);
  for (std::size_t j = 0; j < 4; ++j) {
    const double step = -std::numbers::pi * static_cast<double>(j == 0 ? 1 : 2 * j) / static_cast<double>(n);
    for (std::size_t k = 0; k < (j < 2 ? n : n / 4); ++k) {
      plan_.roots[2 * j * n + k] = static_cast<float>(std::cos(step * static_cast<double>(k)));
      plan_.roots[(2 * j + 1) * n + k] = static_cast<float>(std::sin(step * static_cast<double>(k)));
    }
  }
}

void Fft::forward(const float* samples, float* spectrum) {
  HWY_DYNAMIC_DISPATCH(forward_fft)(plan_, samples, spectrum);
}
void Fft::inverse(const float* spectrum, float* samples) {
  HWY_DYNAMIC_DISPATCH(inverse_fft)(plan_, spectrum, samples);
}

}  // namespace thalweg::echo
#endif
