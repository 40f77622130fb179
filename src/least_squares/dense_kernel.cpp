#include "least_squares/dense_kernel.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "least_squares/dense_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::least_squares::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;

constexpr std::size_t together = 4;

// Rows past the end repeat the last one, with no weight.
template <class T>
struct Group {
  std::array<const T*, together> rows{};
  std::array<double, together> weights{};
};

template <bool Squared, class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* at) {
  hn::Vec<D> value;
  if constexpr (std::is_same_v<T, float>)
    value = hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>{}, at));
  else
    value = hn::LoadU(d, at);
  return Squared ? hn::Mul(value, value) : value;
}

// Finds the weights of `next` while it adds up `known`, so that memory is never idle.
template <bool Dots, bool Adds, bool Squared, class D, class T>
HWY_INLINE void weave(D d, std::size_t begin, std::size_t end, Group<T>& next, const double* v,
                      const Group<T>& known, double* sums) {
  if (begin == end) return;
  hn::Vec<D> dots[together], weights[together];
  for (std::size_t i = 0; i < together; ++i) {
    dots[i] = hn::Zero(d);
    weights[i] = hn::Set(d, known.weights[i]);
  }
  const auto next_rows = next.rows, known_rows = known.rows;
  for (std::size_t j = begin; j < end; j += hn::Lanes(d)) {
    if constexpr (Dots) {
      for (std::size_t i = 0; i < together; ++i)
        dots[i] = hn::MulAdd(load<Squared>(d, next_rows[i] + j), hn::LoadU(d, v + j), dots[i]);
    }
    if constexpr (Adds) {
      auto sum = hn::LoadU(d, sums + j);
      for (std::size_t i = 0; i < together; ++i)
        sum = hn::MulAdd(load<Squared>(d, known_rows[i] + j), weights[i], sum);
      hn::StoreU(sum, d, sums + j);
    }
  }
  for (std::size_t i = 0; Dots && i < together; ++i)
    next.weights[i] += hn::GetLane(hn::SumOfLanes(d, dots[i]));
}

template <bool Dots, bool Adds, bool Squared, class T>
void sweep(MatrixView<const T> a, const double* v, double* u, double* sums) {
  if (a.rows == 0) return;
  const std::size_t whole = a.columns - a.columns % hn::Lanes(Wide{});
  Group<T> known, next;
  known.rows.fill(a.data);
  for (std::size_t first = 0; first < a.rows; first += together) {
    const std::size_t count = std::min(together, a.rows - first);
    for (std::size_t i = 0; i < together; ++i) {
      next.rows[i] = &a(first + std::min(i, count - 1), 0);
      next.weights[i] = i < count ? u[first + i] : 0;
    }
    weave<Dots, Adds, Squared>(Wide{}, 0, whole, next, v, Dots ? known : next, sums);
    weave<Dots, Adds, Squared>(Single{}, whole, a.columns, next, v, Dots ? known : next, sums);
    for (std::size_t i = 0; Dots && i < together; ++i) {
      if (i < count) u[first + i] = next.weights[i];
      known.rows[i] = next.rows[i];
      known.weights[i] = i < count ? next.weights[i] : 0;
    }
  }
  if constexpr (Dots && Adds) {
    weave<false, true, Squared>(Wide{}, 0, whole, next, v, known, sums);
    weave<false, true, Squared>(Single{}, whole, a.columns, next, v, known, sums);
  }
}

template <class T>
void choose_sweep(MatrixView<const T> a, Entries entries, ConstSpan v, Span u, Span sums) {
  const bool squared = entries == Entries::squared;
  const auto chosen = v.empty()      ? (squared ? sweep<false, true, true, T> : sweep<false, true, false, T>)
                      : sums.empty() ? (squared ? sweep<true, false, true, T> : sweep<true, false, false, T>)
                                     : sweep<true, true, false, T>;
  chosen(a, v.data(), u.data(), sums.data());
}

}  // namespace

void sweep_doubles(MatrixView<const double> a, Entries entries, ConstSpan v, Span u, Span sums) {
  choose_sweep(a, entries, v, u, sums);
}

void sweep_floats(MatrixView<const float> a, Entries entries, ConstSpan v, Span u, Span sums) {
  choose_sweep(a, entries, v, u, sums);
}

}  // namespace thalweg::least_squares::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::least_squares {

HWY_EXPORT(sweep_doubles);
HWY_EXPORT(sweep_floats);

void sweep_rows(MatrixView<const double> a, Entries entries, ConstSpan v, Span u, Span sums) {
  HWY_DYNAMIC_DISPATCH(sweep_doubles)(a, entries, v, u, sums);
}

void sweep_rows(MatrixView<const float> a, Entries entries, ConstSpan v, Span u, Span sums) {
  HWY_DYNAMIC_DISPATCH(sweep_floats)(a, entries, v, u, sums);
}

}  // namespace thalweg::least_squares
#endif
