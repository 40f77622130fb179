#include <gtest/gtest.h>

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/echo/lms.hpp>

namespace thalweg {
namespace {

/// x[t] = pole x[t - 1] + noise, with unit power: its correlation at lag k is pole^k.
Vector coloured(std::size_t size, double pole) {
  Random random(1);
  Vector signal(size);
  for (std::size_t t = 1; t < size; ++t)
    signal[t] = pole * signal[t - 1] + std::sqrt(1 - pole * pole) * random.normal();
  return signal;
}

TEST(Lms, TakesTheTextbookSteps) {
  LmsFilter plain({.taps = 2, .rate = 0.1});
  EXPECT_EQ(plain.step(1, 2), 2);             // w = (0.2, 0)
  EXPECT_NEAR(plain.step(3, 1), 0.4, 1e-15);  // w += 0.04 (3, 1)
  EXPECT_NEAR(plain.weights()[0], 0.32, 1e-15);
  EXPECT_NEAR(plain.weights()[1], 0.04, 1e-15);

  LmsFilter normalized({.taps = 2, .normalized = true, .rate = 1, .power_floor = 0});
  normalized.step(1, 2);                 // w = (2, 0)
  EXPECT_EQ(normalized.step(3, 1), -5);  // w -= 5 (3, 1) / 10
  EXPECT_NEAR(normalized.weights()[0], 0.5, 1e-15);
  EXPECT_NEAR(normalized.weights()[1], -0.5, 1e-15);
}

// The system is 1, -0.5, 0.4 and the filter has two taps. The best guess of x[t - 2] from x[t] and x[t - 1]
// is pole x[t - 1], so the Wiener solution is (1, -0.5 + 0.4 pole), which is not the first two taps.
TEST(Lms, TendsToTheWienerSolution) {
  const Vector x = coloured(100'000, 0.75);
  for (const bool normalized : {false, true}) {
    LmsFilter filter({.taps = 2, .normalized = normalized, .rate = 0.001, .power_floor = 0.1});
    for (std::size_t t = 2; t < x.size(); ++t) filter.step(x[t], x[t] - 0.5 * x[t - 1] + 0.4 * x[t - 2]);
    EXPECT_NEAR(filter.weights()[0], 1, 0.02);
    EXPECT_NEAR(filter.weights()[1], -0.2, 0.02);
  }
}

TEST(Lms, TheLimitForWhiteNoiseIsTheClosedForm) {
  EXPECT_NEAR(lms_rate_limit(coloured(20'000, 0), 30), 2.0 / 32, 0.002);
  EXPECT_EQ(lms_rate_limit(Vector(10), 4), infinity);
}

TEST(Lms, SettlesBelowTheLimitAndDivergesAbove) {
  for (const double pole : {0.0, 0.5}) {
    const Vector x = coloured(8000, pole);
    const auto last_error = [&](std::optional<double> rate) {
      LmsFilter filter({.taps = 64, .rate = rate});
      double error = 0;
      for (std::size_t t = 1; t < x.size(); ++t) error = filter.step(x[t], x[t - 1]);
      return std::abs(error);
    };
    const double limit = lms_rate_limit(x, 64);
    EXPECT_LT(last_error(0.7 * limit), 1e-4);
    EXPECT_LT(last_error({}), 1e-4);
    EXPECT_FALSE(last_error(1.4 * limit) < 1e3);
  }
}

TEST(Lms, SkipsValuesThatAreNotFiniteAndRefusesBadOptions) {
  LmsFilter filter({.taps = 1, .rate = 0.5});
  filter.step(1, 1);
  EXPECT_EQ(filter.step(1, not_a_number), 0);
  EXPECT_EQ(filter.step(infinity, 3), 3);
  EXPECT_EQ(filter.weights()[0], 0.5);
  EXPECT_THROW(LmsFilter({.taps = 0}), Error);
  EXPECT_THROW(LmsFilter({.rate = -1}), Error);
}

}  // namespace
}  // namespace thalweg
