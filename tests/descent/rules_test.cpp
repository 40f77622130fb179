#include <gtest/gtest.h>

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/lbfgs_memory.hpp>
#include <thalweg/descent/line_search.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/descent/rate_rule.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "descent/rules/compact_history.hpp"
#include "support/instruction_sets.hpp"
#include "support/objectives.hpp"

namespace thalweg {
namespace {

using testing::formula_loss;

// The error of the last of 19 parameters, and so of a lane that no whole vector covers, and of the first.
template <class T>
std::pair<double, double> after_steps(const char* method, const Options& options, double curvature,
                                      int steps) {
  std::vector<T> x(19, 1), gradient(19);
  const auto rule = make_rate_rule<T>(method, x.size(), options);
  for (int step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < x.size(); ++i) gradient[i] = static_cast<T>(curvature) * x[i];
    rule->step(x, gradient, *options.rate);
  }
  return {x.front(), x.back()};
}

void expect_reaches(const char* method, const Options& options, double curvature, int steps,
                    double expected) {
  SCOPED_TRACE(method);
  testing::on_every_instruction_set([&] {
    const auto [first, last] = after_steps<double>(method, options, curvature, steps);
    EXPECT_NEAR(first, expected, 1e-8);
    EXPECT_NEAR(last, expected, 1e-8);
    EXPECT_NEAR(after_steps<float>(method, options, curvature, steps).first, expected, 1e-5);
  });
}

TEST(RateRules, FollowTheirEquations) {
  expect_reaches("gd", {.rate = 0.1}, 2, 6, std::pow(0.8, 6));
  // A double root at -1/2 gives (1 + 3k/2) (-1/2)^k.
  expect_reaches("momentum", {.rate = 0.25, .momentum = 0.25}, 9, 4, 7.0 / 16);
  // v = -0.1, x = 0.85; then v = -0.135, x = 0.85 - 0.0675 - 0.085.
  expect_reaches("nesterov", {.rate = 0.1, .momentum = 0.5}, 1, 2, 0.6975);
  // The first step is the rate itself, whatever the slope, and the decay is apart from it.
  expect_reaches("adam", {.rate = 0.1, .weight_decay = 0.5}, 1000, 1, 0.85);
  expect_reaches("adam", {.rate = 0.1}, 1000, 2,
                 0.9 - 0.1 * (0.18 / 0.19) / std::sqrt((0.000999 + 0.00081) / 0.001999));
}

TEST(RateRules, NesterovRestartsOnceItHasOvershot) {
  // Without restarts the swings would shrink by 0.99 a step, to 0.13.
  EXPECT_LT(std::abs(after_steps<double>("nesterov", {.rate = 0.01, .momentum = 0.99}, 1, 200).first), 1e-6);
}

TEST(Adaptive, GrowsItsRateByThePublishedRule) {
  const Objective parabola = formula_loss("x^2/2");
  const Options options{.method = "adaptive", .stop = {.steps = 40}, .record_path = true};
  const auto stepper = make_stepper(parabola, Vector{1}, options);
  Descent descent(*stepper, options);
  descent.run();
  const auto path = descent.finish().path;
  double rate = 1 - path[1][0], growth = 1.0 / 3;
  for (std::size_t k = 1; k < 30; ++k) {
    growth = std::min(std::sqrt(2.0 / 3 + growth), 1 / std::sqrt(std::max(2 * rate * rate - 1, 0.0)));
    rate *= growth;
    EXPECT_NEAR(path[k + 1][0] / path[k][0], 1 - rate, 1e-8) << k;
  }
}

TEST(Schedule, HasItsShapes) {
  EXPECT_EQ(rate_factor(Schedule::step, 49, 100), 1);
  EXPECT_EQ(rate_factor(Schedule::step, 50, 100), 0.1);
  EXPECT_EQ(rate_factor(Schedule::step, 75, 100), 0.01);
  EXPECT_NEAR(rate_factor(Schedule::cosine, 50, 100), 0.5, 1e-15);
  EXPECT_EQ(rate_factor(Schedule::warmup, 4, 100), 0.5);
  EXPECT_NEAR(rate_factor(Schedule::warmup, 55, 100), 0.5, 1e-15);
  EXPECT_THROW(schedule_named("linear"), Error);
}

TEST(LineSearch, MeetsTheStrongWolfeConditionsFromAnyFirstLength) {
  // It falls to its minimum at 2, and is not finite from 3 on.
  const auto line = [](double t) { return LinePoint{-t - std::log(3 - t), -1 + 1 / (3 - t)}; };
  for (const double first : {1e-30, 1e-3, 1.0, 2.999, 1e3, 1e30}) {
    double last = 0;
    const auto length = line_search([&](double t) { return line(last = t); }, line(0), {first, 0.1});
    ASSERT_TRUE(length) << first;
    EXPECT_EQ(*length, last);
    EXPECT_LE(std::abs(line(*length).slope), 0.1 * 2 / 3);
  }
}

TEST(LineSearch, GivesUpWhereNothingIsLower) {
  EXPECT_FALSE(line_search([](double t) { return LinePoint{t, 1}; }, {0, -1}));
}

TEST(Lbfgs, TheCompactFormAgreesWithTheTwoLoops) {
  testing::on_every_instruction_set([] {
    constexpr std::size_t n = 700;
    constexpr std::size_t pairs = 7;
    LbfgsMemory loops(n, pairs);
    CompactHistory compact(n, pairs);
    Vector move(n), change(n), gradient(n), direction(n);
    const auto fill = [](Span block, const Vector& from, std::size_t first) {
      copy(block, ConstSpan(from).subspan(first, block.size()));
    };
    for (int step = 1; step < 25; ++step) {
      for (std::size_t i = 0; i < n; ++i) {
        move[i] = std::sin(step * 0.37 * i + 1);
        change[i] = (step == 3 ? -1 : 1) * (1 + 0.01 * i) * move[i];
        gradient[i] = std::cos(step + 0.1 * i);
      }
      EXPECT_EQ(loops.remember(move, change), step != 3);
      compact.remember([&](std::size_t first, Span s, Span y, Span g) {
        fill(s, move, first), fill(y, change, first), fill(g, gradient, first);
      });
      compact.combine(
          direction, [&](std::size_t first, Span g) { fill(g, gradient, first); }, [](std::size_t, Span) {});
      loops.apply(gradient);
      add_scaled(direction, 1, gradient);
      EXPECT_LT(norm(direction), 1e-6 * norm(gradient)) << step;
    }
  });
}

TEST(Descent, StepsByHandAndCallsBackFromStepZero) {
  const Objective bowl = formula_loss("(x-2)^2+5*(y-1)^2");
  Vector losses;
  const Options options{
      .rate = 0.15, .stop = {.steps = 3}, .on_step = [&](const Progress& at) { losses.push_back(at.loss); }};
  const auto stepper = make_stepper(bowl, Vector{-2, 3}, options);
  Descent descent(*stepper, options);
  ASSERT_TRUE(descent.step());
  EXPECT_NEAR(stepper->point()[0], -0.8, 1e-15);
  descent.run();
  ASSERT_EQ(losses.size(), 4U);
  EXPECT_NEAR(losses[2], 5.0916, 1e-12);
  EXPECT_EQ(descent.finish().outcome, Outcome::stopped);
}

TEST(Descent, TheFirstRuleThatHoldsEndsTheRun) {
  const auto ending = [](StopRules stop, bool interrupt = false) {
    const Objective bowl = formula_loss("(x-2)^2+5*(y-1)^2");
    const Options options{.rate = 0.15, .stop = stop, .interrupted = [=] { return interrupt; }};
    const auto stepper = make_stepper(bowl, Vector{-2, 3}, options);
    Descent descent(*stepper, options);
    descent.run();
    return std::pair(descent.stopped_by(), static_cast<int>(descent.steps()));
  };
  // The gradient in x is 8 * 0.7^k, which is under 0.001 from step 26.
  EXPECT_EQ(ending({.steps = 99, .gradient_tolerance = 1e-3}), std::pair(StoppedBy::gradient, 26));
  EXPECT_EQ(ending({.gradient_tolerance = 1e-3, .loss_tolerance = 1e-3}),
            std::pair(StoppedBy::loss_change, 14));
  EXPECT_EQ(ending({.steps = 9, .loss_tolerance = 1e-3}), std::pair(StoppedBy::steps, 9));
  EXPECT_EQ(ending({.seconds = 0}), std::pair(StoppedBy::time, 0));
  EXPECT_EQ(ending({}, true), std::pair(StoppedBy::interrupt, 0));
}

TEST(Methods, RefuseASettingThatTheyWouldIgnore) {
  EXPECT_THROW(method_of({.method = "lbfgs", .rate = 0.1}), Error);
  EXPECT_THROW(method_of({.method = "gd", .momentum = 0.5}), Error);
  EXPECT_THROW(method_of({.rate = -1}), Error);
  EXPECT_THROW(method_of({.method = "sgd"}), Error);
  EXPECT_EQ(method_of({.rate = 0.1, .momentum = 0.5}).name, "momentum");
}

}  // namespace
}  // namespace thalweg
