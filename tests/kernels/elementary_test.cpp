#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include <thalweg/base/random.hpp>
#include <thalweg/base/vector.hpp>
#include <thalweg/kernels/elementary.hpp>

#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

struct Reference {
  Elementary function;
  double (*libm)(double);
};

const Reference references[] = {
    {Elementary::exp, std::exp},     {Elementary::expm1, std::expm1}, {Elementary::log, std::log},
    {Elementary::log1p, std::log1p}, {Elementary::sqrt, std::sqrt},   {Elementary::sin, std::sin},
    {Elementary::cos, std::cos},     {Elementary::tan, std::tan},     {Elementary::atan, std::atan},
    {Elementary::sinh, std::sinh},   {Elementary::cosh, std::cosh},   {Elementary::tanh, std::tanh}};

Vector arguments() {
  constexpr double pi = std::numbers::pi;
  Vector x;
  for (double size : {0.0,    5e-324, 1e-310,   1e-200, 1e-17, 0.5,     1 - epsilon, 1.0,         1 + epsilon,
                      pi / 2, pi,     100 * pi, 19.0,   706.5, 709.7,   710.4,       711.0,       744.0,
                      746.0,  1e3,    38'999.0, 1e5,    1e22,  1.7e308, infinity,    not_a_number}) {
    x.insert(x.end(), {size, -size});
  }
  Random random(1);
  for (int i = 0; i < 2001; ++i) x.push_back(random.normal() * std::pow(10, random.uniform(-4, 4)));
  return x;
}

bool agrees(double value, double expected) {
  if (std::isnan(expected)) return std::isnan(value);
  if (std::signbit(value) != std::signbit(expected)) return false;
  return value == expected ||
         (std::isfinite(expected) && std::abs(value - expected) <= 4 * epsilon * std::abs(expected) + 5e-324);
}

TEST(Elementary, AgreesWithLibmInsideAndOutsideEachDomain) {
  const Vector x = arguments();
  testing::on_every_instruction_set([&] {
    for (const auto& [function, libm] : references) {
      Vector y = x;
      apply(function, y, y);
      for (std::size_t i = 0; i < x.size(); ++i) {
        EXPECT_PRED2(agrees, y[i], libm(x[i])) << "function " << static_cast<int>(function) << " at " << x[i];
      }
    }
  });
}

TEST(Elementary, WritesNothingPastTheEnd) {
  testing::on_every_instruction_set([] {
    for (std::size_t size = 0; size < 18; ++size) {
      Vector values(20, 4.0), expected = values;
      std::fill_n(expected.begin(), size, 2.0);
      apply(Elementary::sqrt, Span(values).first(size), Span(values).first(size));
      EXPECT_EQ(values, expected);
    }
  });
}

}  // namespace
}  // namespace thalweg
