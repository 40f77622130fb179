#include <cmath>

#include <thalweg/kernels/elementary.hpp>

#include "formula/program.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formula/program_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::formula::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<double>;
using Lanes = hn::Vec<Tag>;

constexpr std::size_t group = 4;  // Vectors in one turn of a loop.

// Row i is at data[i & mask], so a scalar, spread over a group of vectors, reads like a column.
struct Operand {
  const double* data;
  std::size_t mask;

  const double* at(std::size_t row) const { return data + (row & mask); }
  double operator[](std::size_t row) const { return data[row & mask]; }
};

template <Operation Kind>
HWY_INLINE Lanes compute_lanes(Lanes a, Lanes b) {
  using enum Operation;
  const Lanes zero = hn::Zero(Tag());
  if constexpr (Kind == add) return hn::Add(a, b);
  if constexpr (Kind == subtract) return hn::Sub(a, b);
  if constexpr (Kind == multiply) return hn::Mul(a, b);
  if constexpr (Kind == chain)
    return hn::IfThenZeroElse(hn::Or(hn::Eq(a, zero), hn::Eq(b, zero)), hn::Mul(a, b));
  if constexpr (Kind == divide) return hn::Div(a, b);
  if constexpr (Kind == min) return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
  if constexpr (Kind == max) return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
  if constexpr (Kind == negate) return hn::Neg(a);
  if constexpr (Kind == abs) return hn::Abs(a);
  if constexpr (Kind == sqrt) return hn::Sqrt(hn::Add(a, zero));
  if constexpr (Kind == sign)
    return hn::IfThenElse(hn::Gt(hn::Abs(a), zero), hn::CopySign(hn::Set(Tag(), 1), a), a);
  return a;
}

template <Operation Kind>
HWY_INLINE void for_rows(double* out, Operand a, Operand b, std::size_t rows) {
  const Tag d;
  const std::size_t lanes = hn::Lanes(d);
  if (rows < lanes) {
    for (std::size_t i = 0; i < rows; ++i) out[i] = compute(Kind, a[i], b[i]);
    return;
  }
  // The last vector overlaps the one before. It is read first, as `out` may be an operand.
  const std::size_t last = rows - lanes;
  const Lanes tail = compute_lanes<Kind>(hn::LoadU(d, a.at(last)), hn::LoadU(d, b.at(last)));
  std::size_t i = 0;
  for (; i + group * lanes <= rows; i += group * lanes) {
    const double *from_a = a.at(i), *from_b = b.at(i);
#pragma GCC unroll group
    for (std::size_t k = 0; k < group; ++k) {
      hn::StoreU(compute_lanes<Kind>(hn::LoadU(d, from_a + k * lanes), hn::LoadU(d, from_b + k * lanes)), d,
                 out + i + k * lanes);
    }
  }
  for (; i < last; i += lanes) {
    hn::StoreU(compute_lanes<Kind>(hn::LoadU(d, a.at(i)), hn::LoadU(d, b.at(i))), d, out + i);
  }
  hn::StoreU(tail, d, out + last);
}

// exp(b log a) loses about |b log a| units in the last place. libm does the rows where that is much, and
// those outside the domain of the logarithm.
void raise(double* out, Operand a, Operand b, std::size_t rows) {
  constexpr double largest = 1e9;
  const Span result(out, rows);
  for_rows<Operation::copy>(out, a, a, rows);
  apply(Elementary::log, result, result);
  for_rows<Operation::multiply>(out, {out, SIZE_MAX}, b, rows);
  apply(Elementary::exp, result, result);
  for (std::size_t i = 0; i < rows; ++i) {
    if (!(out[i] > 1 / largest && out[i] < largest)) out[i] = std::pow(a[i], b[i]);
  }
}

HWY_INLINE void execute(Operation operation, double* out, Operand a, Operand b, std::size_t rows) {
  using enum Operation;
  // clang-format off
  switch (operation) {
    case add:      return for_rows<add>(out, a, b, rows);
    case subtract: return for_rows<subtract>(out, a, b, rows);
    case multiply: return for_rows<multiply>(out, a, b, rows);
    case chain:    return for_rows<chain>(out, a, b, rows);
    case divide:   return for_rows<divide>(out, a, b, rows);
    case min:      return for_rows<min>(out, a, b, rows);
    case max:      return for_rows<max>(out, a, b, rows);
    case copy:     return for_rows<copy>(out, a, b, rows);
    case negate:   return for_rows<negate>(out, a, b, rows);
    case abs:      return for_rows<abs>(out, a, b, rows);
    case sign:     return for_rows<sign>(out, a, b, rows);
    case sqrt:     return for_rows<sqrt>(out, a, b, rows);
    case power:    return raise(out, a, b, rows);
    default:       break;
  }
  // clang-format on
  static_assert(static_cast<int>(tanh) - static_cast<int>(exp) == static_cast<int>(Elementary::tanh));
  apply(static_cast<Elementary>(static_cast<int>(operation) - static_cast<int>(exp)), Span(out, rows),
        ConstSpan(a.data, rows));
}

}  // namespace

void run_code(std::span<const Instruction> code, const double* scalars, double* const* columns,
              std::size_t rows) {
  const Tag d;
  HWY_ALIGN double spread[2][group * hn::MaxLanes(d)];
  const auto operand = [&](bool varies, std::uint32_t index, double* buffer) HWY_ATTR {
    if (varies) return Operand{columns[index], SIZE_MAX};
    const Lanes value = hn::Set(d, scalars[index]);
    for (std::size_t k = 0; k < group; ++k) hn::Store(value, d, buffer + k * hn::Lanes(d));
    return Operand{buffer, 0};
  };
  for (const Instruction& step : code) {
    const Operand a = operand(step.a_varies, step.a, spread[0]),
                  b = operand(step.b_varies, step.b, spread[1]);
    execute(step.operation, columns[step.out], a, b, rows);
  }
}

}  // namespace thalweg::formula::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::formula {

HWY_EXPORT(run_code);

void run_block(std::span<const Instruction> code, const double* scalars, double* const* columns,
               std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(run_code)(code, scalars, columns, rows);
}

}  // namespace thalweg::formula
#endif
