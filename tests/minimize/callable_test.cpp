// Built with -march=native, as a caller may be: its Eigen then allocates differently from the library's.
#include <gtest/gtest.h>

#include <thalweg/thalweg.hpp>

#include "support/allocations.hpp"

namespace thalweg {
namespace {

void expect_at_one_and_two(const Result& result) {
  EXPECT_EQ(result.outcome, Outcome::converged) << result.message;
  EXPECT_NEAR(result.parameters.at(0), 1, 1e-5);
  EXPECT_NEAR(result.parameters.at(1), 2, 1e-5);
}

TEST(Callable, EveryFormIsAnObjective) {
  const auto generic = [](const auto& x, auto& gradient) {
    gradient << x[0] - 1, 25 * (x[1] - 2);
    return (std::pow(x[0] - 1, 2) + 25 * std::pow(x[1] - 2, 2)) / 2;
  };
  const Eigen::VectorXd bottom = Eigen::Vector2d(1, 2);
  expect_at_one_and_two(minimize(generic, Eigen::Vector2d(5, 1), {.stop = {.steps = 500}}));
  expect_at_one_and_two(
      minimize([&](const Eigen::VectorXd& x, Eigen::VectorXd& g) { return generic(x, g); }, {5.0, 1.0}));
  expect_at_one_and_two(
      minimize([&](const auto& x) { return (x - bottom).squaredNorm(); }, Eigen::VectorXd::Zero(2)));
  expect_at_one_and_two(minimize([&](const auto& x, auto& g) { g = x - bottom; }, std::vector<int>{0, 0}));
  expect_at_one_and_two(
      minimize([](ConstSpan x) { return std::cosh(x[0] - 1) + std::cosh(x[1] - 2); }, Vector{0, 0}));
  EXPECT_NEAR(*analyze(generic, Eigen::Vector2d(5, 1)).curvature.rate_limit, 0.08, 1e-7);
}

TEST(Callable, AStepAllocatesNothing) {
  const Objective objective = make_objective([](const auto& x, auto& gradient) {
    double loss = 0;
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      const double weight = 1 + 20 * static_cast<double>(i % 13);
      loss += weight * std::pow(x[i], 4);
      gradient[i] = 4 * weight * std::pow(x[i], 3);
    }
    return loss;
  });
  for (const Method& method : methods()) {
    for (const std::size_t size : {5, 400}) {
      Options options{.method = std::string(method.name), .bounds = {Vector(size, -2)}};
      if (method.takes_rate) options.rate = 1e-4;
      const auto stepper = make_stepper(objective, Vector(size, 1), options);
      Descent descent(*stepper, options);
      const std::size_t before = testing::allocations;
      for (int step = 0; step < 14; ++step) ASSERT_TRUE(descent.step()) << method.name;
      EXPECT_EQ(testing::allocations, before) << method.name;
    }
  }
}

}  // namespace
}  // namespace thalweg
