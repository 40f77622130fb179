#include "echo/filter_kernel.hpp"

#include "echo/layout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "echo/filter_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::echo::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, line_floats>;
constexpr Tag tag;

template <class V>
HWY_INLINE V squared(V real, V imaginary) {
  return hn::MulAdd(real, real, hn::Mul(imaginary, imaginary));
}

void predict_echo(const Partitions& path, float* echo, float* uncertainty) {
  const std::size_t stride = path.stride;
  for (std::size_t k = 0; k < path.bins; k += hn::Lanes(tag)) {
    auto real = hn::Zero(tag), imaginary = real, variance = real;
    for (std::size_t p = 0; p < path.count; ++p) {
      const float* x = path.far[p] + k;
      const float* w = path.weights + 2 * p * stride + k;
      const auto xr = hn::Load(tag, x), xi = hn::Load(tag, x + stride);
      const auto wr = hn::Load(tag, w), wi = hn::Load(tag, w + stride);
      real = hn::Add(real, hn::NegMulAdd(xi, wi, hn::Mul(xr, wr)));
      imaginary = hn::Add(imaginary, hn::MulAdd(xi, wr, hn::Mul(xr, wi)));
      variance = hn::MulAdd(hn::Load(tag, path.variances + p * stride + k), squared(xr, xi), variance);
    }
    hn::Store(real, tag, echo + k);
    hn::Store(imaginary, tag, echo + stride + k);
    hn::Store(variance, tag, uncertainty + k);
  }
}

void weigh_error(const Partitions& path, const Correction& correction, float* error, float* information) {
  for (std::size_t k = 0; k < path.bins; k += hn::Lanes(tag)) {
    const float* power = correction.expected_power + k;
    auto largest = hn::Zero(tag);
    for (std::size_t distance = spill_reach + 1; distance-- > 0;) {
      const auto pair = hn::Max(hn::LoadU(tag, power - distance), hn::LoadU(tag, power + distance));
      largest = hn::Max(pair, hn::MulAdd(largest, hn::Set(tag, 0.5F), hn::Set(tag, tiny_power)));
    }
    const auto inverse = hn::Div(hn::Set(tag, 1), largest);
    const auto step = hn::Mul(hn::Set(tag, correction.step), inverse);
    hn::Store(hn::Mul(hn::Set(tag, correction.confidence), inverse), tag, information + k);
    for (const std::size_t at : {k, path.stride + k}) {
      hn::Store(hn::Mul(step, hn::Load(tag, correction.error + at)), tag, error + at);
    }
  }
}

/// A spectrum with room for a mirrored bin at either end.
struct Step {
  float* real;
  float* imaginary;
};

/// Works out the step of one partition, and updates its variances.
HWY_INLINE void plan_step(const Partitions& path, const Correction& correction, std::size_t partition,
                          Step step) {
  const std::size_t stride = path.stride, bins = path.bins;
  const float* error = correction.scratch;
  const float* information = error + 2 * stride;
  const float* x = path.far[partition];
  const float* w = path.weights + 2 * partition * stride;
  float* variances = path.variances + partition * stride;
  const auto wander = hn::Set(tag, correction.wander), kept = hn::Set(tag, 1 - correction.wander);
  const auto added = hn::Set(tag, correction.prior_share * correction.prior[partition]);
  for (std::size_t k = 0; k < bins; k += hn::Lanes(tag)) {
    const auto xr = hn::Load(tag, x + k), xi = hn::Load(tag, x + stride + k);
    const auto er = hn::Load(tag, error + k), ei = hn::Load(tag, error + stride + k);
    const auto variance = hn::Load(tag, variances + k);
    const auto left = hn::NegMulAdd(hn::Mul(variance, squared(xr, xi)), hn::Load(tag, information + k), kept);
    const auto grown =
        hn::MulAdd(wander, squared(hn::Load(tag, w + k), hn::Load(tag, w + stride + k)), added);
    hn::Store(hn::Mul(variance, hn::MulAdd(xr, er, hn::Mul(xi, ei))), tag, step.real + k);
    hn::Store(hn::Mul(variance, hn::NegMulAdd(xi, er, hn::Mul(xr, ei))), tag, step.imaginary + k);
    hn::Store(hn::MulAdd(variance, left, grown), tag, variances + k);
  }
  // The spectrum of real taps is mirrored about its first and last bins.
  step.real[-1] = step.real[1];
  step.imaginary[-1] = -step.imaginary[1];
  step.real[bins] = step.real[bins - 2];
  step.imaginary[bins] = -step.imaginary[bins - 2];
}

HWY_INLINE void take_step(const Partitions& path, std::size_t partition, Step step) {
  const std::size_t stride = path.stride, bins = path.bins;
  float* w = path.weights + 2 * partition * stride;
  const auto depth = hn::Set(tag, taper_depth);
  for (std::size_t k = 0; k < bins; k += hn::Lanes(tag)) {
    const float* real = step.real + k;
    const float* imaginary = step.imaginary + k;
    const auto real_slope = hn::Sub(hn::LoadU(tag, real + 1), hn::LoadU(tag, real - 1));
    const auto imaginary_slope = hn::Sub(hn::LoadU(tag, imaginary + 1), hn::LoadU(tag, imaginary - 1));
    const auto wr = hn::Add(hn::Load(tag, w + k), hn::Load(tag, real));
    const auto wi = hn::Add(hn::Load(tag, w + stride + k), hn::Load(tag, imaginary));
    hn::Store(hn::NegMulAdd(depth, imaginary_slope, wr), tag, w + k);
    hn::Store(hn::MulAdd(depth, real_slope, wi), tag, w + stride + k);
  }
}

void correct_path(const Partitions& path, const Correction& correction) {
  weigh_error(path, correction, correction.scratch, correction.scratch + 2 * path.stride);
  float* real = correction.scratch + 3 * path.stride + line_floats;
  const Step step{real, real + path.stride + line_floats};
  for (std::size_t p = 0; p < path.count; ++p) {
    plan_step(path, correction, p, step);
    take_step(path, p, step);
  }
}

void slide(ConstSamples taps, const float* samples, Samples out) {
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t i = 0; i < out.size(); i += 4 * lanes) {
    auto first = hn::Zero(tag), second = first, third = first, fourth = first;
    for (std::size_t j = 0; j < taps.size(); ++j) {
      const auto tap = hn::Set(tag, taps[j]);
      const float* from = samples + i + j;
      first = hn::MulAdd(tap, hn::LoadU(tag, from), first);
      second = hn::MulAdd(tap, hn::LoadU(tag, from + lanes), second);
      third = hn::MulAdd(tap, hn::LoadU(tag, from + 2 * lanes), third);
      fourth = hn::MulAdd(tap, hn::LoadU(tag, from + 3 * lanes), fourth);
    }
    hn::StoreU(first, tag, &out[i]);
    hn::StoreU(second, tag, &out[i + lanes]);
    hn::StoreU(third, tag, &out[i + 2 * lanes]);
    hn::StoreU(fourth, tag, &out[i + 3 * lanes]);
  }
}

float inner(ConstSamples a, ConstSamples b) {
  auto sum = hn::Zero(tag);
  for (std::size_t i = 0; i < a.size(); i += hn::Lanes(tag)) {
    sum = hn::MulAdd(hn::LoadU(tag, &a[i]), hn::LoadU(tag, &b[i]), sum);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

}  // namespace thalweg::echo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::echo {

HWY_EXPORT(predict_echo);
HWY_EXPORT(correct_path);
HWY_EXPORT(slide);
HWY_EXPORT(inner);

void predict_echo(const Partitions& path, float* echo, float* uncertainty) {
  HWY_DYNAMIC_DISPATCH(predict_echo)(path, echo, uncertainty);
}
void correct_path(const Partitions& path, const Correction& correction) {
  HWY_DYNAMIC_DISPATCH(correct_path)(path, correction);
}
void slide(ConstSamples taps, const float* samples, Samples out) {
  HWY_DYNAMIC_DISPATCH(slide)(taps, samples, out);
}
float inner(ConstSamples a, ConstSamples b) { return HWY_DYNAMIC_DISPATCH(inner)(a, b); }

}  // namespace thalweg::echo
#endif
