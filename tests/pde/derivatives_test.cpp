#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <thalweg/kernels/vector_ops.hpp>

#include "pde/collocation.hpp"
#include "pde/start.hpp"
#include "support/instruction_sets.hpp"

namespace thalweg::pde {
namespace {

// Third and mixed derivatives, two unknowns, a parameter, a periodic coordinate, and faces that meet.
Problem tangle() {
  return {.unknowns = {{"u"}, {"v"}},
          .equations = {{"u_xxx + u_xyt + a*u*v_yy = sin(v_tt)"}, {"v_xxt + u_yyy = a^2*u"}},
          .conditions = {{"x=1: u = exp(x*t)*cos(y)"},
                         {"x=3: u = exp(x*t)*cos(y)"},
                         {"t=0.5: u = exp(x*t)*cos(y)"},
                         {"t=0: v = x"},
                         {"x=1: v_x + a*v = 1"}},
          .domain = {{"x", 1, 3}, {"y", 0, 2 * std::numbers::pi, true}, {"t", 0, 0.5}},
          .parameters = {{"a", 0.7}}};
}

struct Tangle : ::testing::Test {
  Tangle() {
    system.scales = {2, 0.5};
    for (double& variable : weights.variables) variable += 0.2 * random.normal();
  }

  Block block_at(const Point& point) const {
    Block block{.count = 1};
    for (std::size_t axis = 0; axis < most_coordinates; ++axis) block.coordinates[axis].fill(point[axis]);
    return block;
  }

  double jet_at(const Point& point, const Orders& orders, std::size_t unknown) const {
    const JetBasis basis({&orders, 1});
    Unknowns unknowns(system, weights.shape, basis);
    Block block = block_at(point);
    unknowns.prepare(block);
    return unknowns.forward(weights.variables, block).at(basis.channel_of(orders), unknown).back();
  }

  Problem problem = tangle();
  System system{problem};
  Random random{3};
  Sampler sampler{system, 1};
  Weights weights = first_weights(system, 3, sampler, random);
};

TEST_F(Tangle, EachDerivativeIsTheSlopeOfTheOneBelow) {
  const Point point{1.7, 2.2, 0.3};
  const std::array<Orders, 5> wanted{{{3, 0, 0}, {0, 3, 0}, {1, 1, 1}, {2, 0, 1}, {0, 1, 2}}};
  const JetBasis basis(wanted);
  testing::on_every_instruction_set([&] {
    for (const Orders& orders : std::span(basis.channels).subspan(1)) {
      const auto axis = std::ranges::find_if(orders, [](int order) { return order > 0; }) - orders.begin();
      Orders lower = orders;
      --lower[axis];
      Point ahead = point, behind = point;
      ahead[axis] += 1e-6;
      behind[axis] -= 1e-6;
      for (std::size_t unknown = 0; unknown < 2; ++unknown) {
        const double slope = (jet_at(ahead, lower, unknown) - jet_at(behind, lower, unknown)) / 2e-6;
        EXPECT_NEAR(jet_at(point, orders, unknown), slope, 1e-6 * (1 + std::abs(slope)));
      }
    }
  });
}

TEST_F(Tangle, BuiltInConditionsHoldWhateverTheWeights) {
  ASSERT_EQ(system.faces.size(), 4U);
  for (const Point& point : {Point{1, 0.4, 0.1}, Point{3, 5, 0.2}, Point{2.5, 1, 0.5}}) {
    EXPECT_NEAR(jet_at(point, {}, 0), std::exp(point[0] * point[2]) * std::cos(point[1]), 1e-14);
  }
  EXPECT_NEAR(jet_at({2.5, 1, 0}, {}, 1), 2.5, 1e-14);
  EXPECT_NEAR(jet_at({2, 0, 0.2}, {0, 2, 0}, 1), jet_at({2, 2 * std::numbers::pi, 0.2}, {0, 2, 0}, 1), 1e-12);
}

TEST_F(Tangle, TheGradientMatchesDifferencesOfTheLoss) {
  Passes passes(system, weights.shape);
  Vector x = weights.variables, gradient(x.size()), direction(x.size()), moved(x.size());
  Collocation collocation(passes, x.size());
  collocation.exchange(sampler.training_blocks(passes, sampler.survey(passes, x, 64), 200, 1));
  testing::on_every_instruction_set([&] {
    collocation.objective().loss_and_gradient(x, gradient);
    for (int trial = 0; trial < 4; ++trial) {
      for (double& entry : direction) entry = random.normal();
      step_from(moved, x, 1e-7, direction);
      const double ahead = collocation.loss(moved);
      step_from(moved, x, -1e-7, direction);
      EXPECT_NEAR(dot(gradient, direction), (ahead - collocation.loss(moved)) / 2e-7, 1e-6 * norm(gradient));
    }
  });
}

TEST_F(Tangle, WideningKeepsTheFunction) {
  const double before = jet_at({2, 1, 0.2}, {1, 1, 0}, 1);
  weights = widened(system, weights, 7, sampler, random);
  EXPECT_NEAR(jet_at({2, 1, 0.2}, {1, 1, 0}, 1), before, 1e-13);
  EXPECT_EQ(weights.shape.widths[1], 7U);
}

TEST(Faces, ThoseWithAJumpOrAKinkAreNotBuiltIn) {
  Problem problem{.unknowns = {{"u"}},
                  .equations = {{"u_t = u_xx"}},
                  .conditions = {{"t=0: u = 0"}, {"x=-1: u = 1"}},
                  .domain = {{"x", -1, 1}, {"t", 0, 1}}};
  EXPECT_EQ(System(problem).faces.size(), 1U);
  problem.conditions = {{"t=0: u = abs(x)"}};
  EXPECT_EQ(System(problem).faces.size(), 0U);
  problem.conditions = {{"t=0: u = x^2"}};
  EXPECT_EQ(System(problem).faces.size(), 1U);
  problem.domain[0].periodic = true;
  EXPECT_EQ(System(problem).faces.size(), 0U);
}

TEST(Density, MeansStayUnbiasedWhenPointsFollowANeed) {
  Random random(1);
  Density density(2);
  std::vector<Draw> draws = density.draw(4000, random);
  for (Draw& draw : draws) draw.need = draw.s[0] < 0.25 ? 20 : 0;
  density.adapt(draws);
  double integral = 0, needy = 0;
  for (const Draw& draw : density.draw(4000, random)) {
    integral += draw.volume * crowded(draw.s[0]) * std::pow(crowded(draw.s[1]), 2);
    needy += draw.s[0] < 0.25 ? 1 : 0;
  }
  EXPECT_NEAR(integral, 1.0 / 6, 0.005);
  EXPECT_GT(needy, 3000);
}

}  // namespace
}  // namespace thalweg::pde
