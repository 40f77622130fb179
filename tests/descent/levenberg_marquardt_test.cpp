#include <gtest/gtest.h>

#include <cmath>

#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/levenberg_marquardt.hpp>

#include "support/allocations.hpp"

namespace thalweg {
namespace {

// r = (steepness (y - x²), end - x), whose floor is the parabola y = x².
struct Valley final : ResidualProblem {
  double loss(ConstSpan p) override {
    highest_x = std::max(highest_x, p[0]);
    return std::pow(steepness * (p[1] - p[0] * p[0]), 2) + std::pow(end - p[0], 2);
  }
  double linearize(ConstSpan p, Matrix& gram, Span slope) override {
    const double by_x = -2 * steepness * p[0], wall = steepness * (p[1] - p[0] * p[0]);
    gram(0, 0) = by_x * by_x + 1;
    gram(1, 0) = by_x * steepness;
    gram(1, 1) = steepness * steepness;
    slope[0] = by_x * wall - (end - p[0]);
    slope[1] = steepness * wall;
    return loss(p);
  }
  bool bend(ConstSpan p, ConstSpan v, Span result) override {
    const double second = -2 * steepness * v[0] * v[0];
    result[0] = -2 * steepness * p[0] * second;
    result[1] = steepness * second;
    return accelerated;
  }
  bool can_fold() const override { return foldable; }
  void fold(ConstSpan p, TriangularFactor& factor) override {
    ++folds;
    const double rows[] = {
        -2 * steepness * p[0], steepness, steepness * (p[1] - p[0] * p[0]), -1, 0, end - p[0]};
    factor.add_rows(MatrixView<const double>{rows, 2, 3});
  }

  double steepness = 1000;
  double end = 1;
  bool accelerated = true;
  bool foldable = false;
  std::size_t folds = 0;
  double highest_x = -infinity;
};

const Vector start{-1.2, 1};

std::size_t steps_to_settle(Stepper& stepper) {
  const Options options;
  Descent descent(stepper, options);
  descent.run();
  EXPECT_EQ(descent.last_move(), Move::settled);
  return descent.steps();
}

TEST(LevenbergMarquardt, AccelerationFollowsACurvedValleyInFewerSteps) {
  for (const Damping damping : {Damping::scaled, Damping::uniform}) {
    Valley curved, straight;
    straight.accelerated = false;
    LevenbergMarquardt fast(curved, start, {.damping = damping}), slow(straight, start, {.damping = damping});
    EXPECT_LT(3 * steps_to_settle(fast), steps_to_settle(slow));
    for (const double value : {fast.point()[0], fast.point()[1], slow.point()[0]})
      EXPECT_NEAR(value, 1, 1e-11);
  }
}

TEST(LevenbergMarquardt, StopsOnABoundAndNeverLooksPastIt) {
  Valley valley;
  LevenbergMarquardt stepper(valley, start, {.bounds = {.upper = {0.3, infinity}}});
  steps_to_settle(stepper);
  EXPECT_EQ(stepper.point()[0], 0.3);
  EXPECT_NEAR(stepper.point()[1], 0.09, 1e-11);
  EXPECT_EQ(valley.highest_x, 0.3);
  EXPECT_LT(stepper.gradient_norm(), 1e-5);
}

TEST(LevenbergMarquardt, AStepAllocatesNothing) {
  for (const bool ill_conditioned : {false, true}) {
    Valley valley;
    valley.foldable = true;
    valley.steepness = ill_conditioned ? 1e7 : 1000;
    LevenbergMarquardt stepper(valley, start, {.bounds = {.upper = {0.3, infinity}}});
    const std::size_t before = testing::allocations;
    while (stepper.step() == Move::moved) {
    }
    EXPECT_EQ(testing::allocations, before);
    EXPECT_EQ(valley.folds > 0, ill_conditioned);
    EXPECT_EQ(stepper.point()[0], 0.3);
  }
}

TEST(LevenbergMarquardt, GoesOnWhenTheProblemChanges) {
  Valley valley;
  LevenbergMarquardt stepper(valley, start, {.damping = Damping::uniform});
  steps_to_settle(stepper);
  valley.end = 3;
  stepper.problem_changed();
  EXPECT_NEAR(stepper.loss(), 4, 1e-10);
  steps_to_settle(stepper);
  EXPECT_NEAR(stepper.point()[1], 9, 1e-10);
}

}  // namespace
}  // namespace thalweg
