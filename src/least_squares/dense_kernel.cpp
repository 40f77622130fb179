#include "least_squares/dense_kernel.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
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
constexpr std::size_t longest_prefetched_row = 2 << 10;

// Rows past the end repeat the last one, with no weight.
template <class T>
struct Group {
  std::array<const T*, together> rows{};
  std::array<double, together> weights{};
  std::size_t count = 0;
  std::uintptr_t ahead = 0;  ///< As a number, since what comes after the last row is not the array's.
  std::size_t pace = 0;

  Group(MatrixView<const T> a, std::size_t first, const double* u)
      : count(std::min(together, a.rows - first)) {
    for (std::size_t i = 0; i < together; ++i) {
      rows[i] = &a(first + std::min(i, count - 1), 0);
      weights[i] = i < count && u != nullptr ? u[first + i] : 0;
    }
    // The processor foresees long rows, but not four short ones that are read side by side.
    const bool short_rows = a.row_stride * sizeof(T) <= longest_prefetched_row;
    ahead = reinterpret_cast<std::uintptr_t>(rows[0]) +
            (short_rows ? together * a.row_stride * sizeof(T) + 4096 : 0);
    pace = short_rows ? together * sizeof(T) : 0;
  }

  template <class D>
  HWY_INLINE void prefetch(D d, std::size_t column) const {
    for (std::size_t bytes = 0; bytes < together * sizeof(T) * hn::MaxLanes(d); bytes += 64)
      __builtin_prefetch(reinterpret_cast<const void*>(ahead + pace * column + bytes), 0, 2);
  }
};

template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* at) {
  if constexpr (std::is_same_v<T, float>)
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>{}, at));
  else
    return hn::LoadU(d, at);
}

template <class D>
HWY_INLINE double sum_of(D d, hn::Vec<D> lanes) {
  return hn::GetLane(hn::SumOfLanes(d, lanes));
}

// Calls `body(d, begin, end)` for the columns that fill vectors, and for the rest.
template <class Body>
HWY_INLINE void over_columns(std::size_t columns, const Body& body) {
  const std::size_t whole = columns - columns % hn::Lanes(Wide{});
  if (whole > 0) body(Wide{}, 0, whole);
  if (whole < columns) body(Single{}, whole, columns);
}

// Finds the weights of `next` while it adds up `known`, so that memory is never idle.
template <bool Dots, bool Adds, class T>
HWY_INLINE void weave(std::size_t columns, Group<T>& next, const double* v, const Group<T>& known,
                      double* sums) {
  over_columns(columns, [&](auto d, std::size_t begin, std::size_t end) HWY_ATTR {
    hn::Vec<decltype(d)> dots[together], weights[together];
    for (std::size_t i = 0; i < together; ++i) {
      dots[i] = hn::Zero(d);
      weights[i] = hn::Set(d, known.weights[i]);
    }
    const Group<T> reading = next;
    const auto known_rows = known.rows;
    const double* const factors = v;
    double* const totals = sums;
    for (std::size_t j = begin; j < end; j += hn::Lanes(d)) {
      reading.prefetch(d, j);
      for (std::size_t i = 0; Dots && i < together; ++i)
        dots[i] = hn::MulAdd(load(d, reading.rows[i] + j), hn::LoadU(d, factors + j), dots[i]);
      if constexpr (Adds) {
        auto sum = hn::LoadU(d, totals + j);
        for (std::size_t i = 0; i < together; ++i)
          sum = hn::MulAdd(load(d, known_rows[i] + j), weights[i], sum);
        hn::StoreU(sum, d, totals + j);
      }
    }
    for (std::size_t i = 0; Dots && i < together; ++i) next.weights[i] += sum_of(d, dots[i]);
  });
}

template <bool Dots, bool Adds, class T>
void sweep(MatrixView<const T> a, const double* v, double* u, double* sums) {
  if (a.rows == 0) return;
  Group<T> known(a, 0, nullptr);
  for (std::size_t first = 0; first < a.rows; first += together) {
    Group<T> next(a, first, u);
    weave<Dots, Adds>(a.columns, next, v, Dots ? known : next, sums);
    for (std::size_t i = 0; Dots && i < together; ++i) {
      if (i < next.count) u[first + i] = next.weights[i];
      known.rows[i] = next.rows[i];
      known.weights[i] = i < next.count ? next.weights[i] : 0;
    }
  }
  if constexpr (Dots && Adds) weave<false, true>(a.columns, known, v, known, sums);
}

template <class T>
void choose_sweep(MatrixView<const T> a, ConstSpan v, Span u, Span sums) {
  const auto chosen = v.empty()      ? sweep<false, true, T>
                      : sums.empty() ? sweep<true, false, T>
                                     : sweep<true, true, T>;
  chosen(a, v.data(), u.data(), sums.data());
}

template <class T>
void measure_by_rows(MatrixView<const T> a, const double* b, double* sums, double* squares) {
  for (std::size_t first = 0; first < a.rows; first += together) {
    const Group<T> group(a, first, b);
    over_columns(a.columns, [=](auto d, std::size_t begin, std::size_t end) HWY_ATTR {
      for (std::size_t j = begin; j < end; j += hn::Lanes(d)) {
        group.prefetch(d, j);
        auto sum = hn::LoadU(d, sums + j), square = hn::LoadU(d, squares + j);
        for (std::size_t i = 0; i < together && i < group.count; ++i) {
          const auto entries = load(d, group.rows[i] + j);
          sum = hn::MulAdd(entries, hn::Set(d, group.weights[i]), sum);
          square = hn::MulAdd(entries, entries, square);
        }
        hn::StoreU(sum, d, sums + j);
        hn::StoreU(square, d, squares + j);
      }
    });
  }
}

template <class T>
void measure_by_columns(MatrixView<const T> turned, const double* b, double* sums, double* squares) {
  for (std::size_t first = 0; first < turned.rows; first += together) {
    const Group<T> group(turned, first, nullptr);
    over_columns(turned.columns, [=](auto d, std::size_t begin, std::size_t end) HWY_ATTR {
      hn::Vec<decltype(d)> sum[together], square[together];
      for (std::size_t i = 0; i < together; ++i) sum[i] = square[i] = hn::Zero(d);
      for (std::size_t j = begin; j < end; j += hn::Lanes(d)) {
        group.prefetch(d, j);
        for (std::size_t i = 0; i < together; ++i) {
          const auto entries = load(d, group.rows[i] + j);
          sum[i] = hn::MulAdd(entries, hn::LoadU(d, b + j), sum[i]);
          square[i] = hn::MulAdd(entries, entries, square[i]);
        }
      }
      for (std::size_t i = 0; i < together && i < group.count; ++i) {
        sums[first + i] += sum_of(d, sum[i]);
        squares[first + i] += sum_of(d, square[i]);
      }
    });
  }
}

template <class T>
void measure(MatrixView<const T> a, ConstSpan b, Span sums, Span squares) {
  if (a.row_stride == 1) return measure_by_columns(a.transposed(), b.data(), sums.data(), squares.data());
  measure_by_rows(a, b.data(), sums.data(), squares.data());
}

}  // namespace

void sweep_doubles(MatrixView<const double> a, ConstSpan v, Span u, Span sums) {
  choose_sweep(a, v, u, sums);
}
void sweep_floats(MatrixView<const float> a, ConstSpan v, Span u, Span sums) { choose_sweep(a, v, u, sums); }
void measure_doubles(MatrixView<const double> a, ConstSpan b, Span sums, Span squares) {
  measure(a, b, sums, squares);
}
void measure_floats(MatrixView<const float> a, ConstSpan b, Span sums, Span squares) {
  measure(a, b, sums, squares);
}

}  // namespace thalweg::least_squares::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::least_squares {

HWY_EXPORT(sweep_doubles);
HWY_EXPORT(sweep_floats);
HWY_EXPORT(measure_doubles);
HWY_EXPORT(measure_floats);

void sweep_rows(MatrixView<const double> a, ConstSpan v, Span u, Span sums) {
  HWY_DYNAMIC_DISPATCH(sweep_doubles)(a, v, u, sums);
}

void sweep_rows(MatrixView<const float> a, ConstSpan v, Span u, Span sums) {
  HWY_DYNAMIC_DISPATCH(sweep_floats)(a, v, u, sums);
}

void measure_columns(MatrixView<const double> a, ConstSpan b, Span sums, Span squares) {
  HWY_DYNAMIC_DISPATCH(measure_doubles)(a, b, sums, squares);
}

void measure_columns(MatrixView<const float> a, ConstSpan b, Span sums, Span squares) {
  HWY_DYNAMIC_DISPATCH(measure_floats)(a, b, sums, squares);
}

}  // namespace thalweg::least_squares
#endif
