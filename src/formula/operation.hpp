#pragma once
#include <cmath>
#include <cstdint>

namespace thalweg::formula {

enum class Operation : std::uint8_t {
  constant,
  input,
  // Two operands.
  add,
  subtract,
  multiply,
  chain,  ///< The product of the chain rule, in which zero times anything, even infinity, is zero.
  divide,
  power,
  min,
  max,
  // One operand.
  copy,
  negate,
  abs,
  sign,
  // One operand, in the order of `Elementary`.
  exp,
  expm1,
  log,
  log1p,
  sqrt,
  sin,
  cos,
  tan,
  atan,
  sinh,
  cosh,
  tanh,
};

constexpr int operand_count(Operation operation) {
  if (operation < Operation::add) return 0;
  return operation < Operation::copy ? 2 : 1;
}

/// What an operation means. One of a single operand ignores `b`.
[[gnu::always_inline]] inline double compute(Operation operation, double a, double b) {
  using enum Operation;
  // clang-format off
  switch (operation) {
    case add:      return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case chain:    return std::isnan(a * b) && (a == 0 || b == 0) ? 0 : a * b;
    case divide:   return a / b;
    case power:    return std::pow(a, b);
    case min:      return a < b || std::isnan(a) ? a : b;
    case max:      return a > b || std::isnan(a) ? a : b;
    case negate:   return -a;
    case abs:      return std::abs(a);
    case sign:     return std::abs(a) > 0 ? std::copysign(1.0, a) : a;
    case exp:      return std::exp(a);
    case expm1:    return std::expm1(a);
    case log:      return std::log(a);
    case log1p:    return std::log1p(a);
    case sqrt:     return std::sqrt(a + 0.0);  // A root of -0 would turn the infinite slope round.
    case sin:      return std::sin(a);
    case cos:      return std::cos(a);
    case tan:      return std::tan(a);
    case atan:     return std::atan(a);
    case sinh:     return std::sinh(a);
    case cosh:     return std::cosh(a);
    case tanh:     return std::tanh(a);
    default:       return a;
  }
  // clang-format on
}

}  // namespace thalweg::formula
