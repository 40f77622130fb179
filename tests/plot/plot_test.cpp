#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include <thalweg/base/error.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/plot/landscape.hpp>
#include <thalweg/plot/runs.hpp>

namespace thalweg::plot {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const Plane flat = Plane::of_parameters(Vector{0, 0}, 0, 1);

double bowl(ConstSpan x) { return std::pow(x[0] - 2, 2) + 5 * std::pow(x[1] - 1, 2); }

// By the shoelace formula. A ring round a hole runs the other way, so it counts against the total.
double area_of(const Contour& contour) {
  double twice = 0;
  for (const std::vector<Point>& ring : contour.rings) {
    for (std::size_t i = 0; i < ring.size(); ++i) {
      const Point next = ring[(i + 1) % ring.size()];
      twice += ring[i].x * next.y - next.x * ring[i].y;
    }
  }
  return twice / 2;
}

// The closed form of gradient descent on the bowl from (-2, 3).
thalweg::Run run_on_bowl(double rate, Outcome outcome) {
  thalweg::Run run{.outcome = outcome, .method = "gd"};
  for (int k = 0; k <= 30; ++k) {
    run.path.push_back({2 - 4 * std::pow(1 - 2 * rate, k), 1 + 2 * std::pow(1 - 10 * rate, k)});
    run.losses.push_back(bowl(run.path.back()));
  }
  run.parameters = run.path.back();
  run.loss = run.losses.back();
  return run;
}

TEST(Contours, OfABowlAreEllipses) {
  const Contour contour = contour_at(sample_ground({.loss = bowl}, flat, {{-3, 7}, {-2, 4}}, infinity), 9);
  ASSERT_EQ(contour.rings.size(), 1);
  for (const Point point : contour.rings[0]) EXPECT_NEAR(bowl(Vector{point.x, point.y}), 9, 0.005);
  EXPECT_NEAR(area_of(contour), std::numbers::pi * 9 / std::sqrt(5), 0.03);
}

TEST(Contours, LeaveOutWhereTheLossIsNotFinite) {
  const auto outside_disc = [](ConstSpan x) { return std::log(x[0] * x[0] + x[1] * x[1] - 1); };
  const Field field = sample_ground({.loss = outside_disc}, flat, {{-3, 3}, {-3, 3}}, infinity);
  const Contour annulus = contour_at(field, std::log(3));
  EXPECT_EQ(annulus.rings.size(), 2);
  EXPECT_NEAR(area_of(annulus), 3 * std::numbers::pi, 0.05);
}

TEST(Contours, NestAtAnyScaleEvenOnNoise) {
  Random random(1);
  for (const double scale : {1e-200, 1.0, 1e200}) {
    Field field{.values = Matrix(20, 30)};
    for (double& value : field.values.values()) value = scale * random.normal();
    const std::vector<Contour> contours = contours_of(field);
    ASSERT_GE(contours.size(), 12);
    for (std::size_t k = 1; k < contours.size(); ++k)
      EXPECT_GT(area_of(contours[k]), area_of(contours[k - 1]));
    EXPECT_GT(area_of(contours.back()), 1);
  }
}

TEST(Landscape, AQuadraticCostsNineEvaluations) {
  int calls = 0;
  const Objective counted{.loss = [&](ConstSpan x) { return ++calls, bowl(x) + x[0] * x[1]; },
                          .quadratic = true};
  const Field field = sample_ground(counted, flat, {{0, 16}, {0, 1.6}}, infinity);
  EXPECT_EQ(calls, 9);
  EXPECT_NEAR(field.values(30, 70), bowl(Vector{7, 0.3}) + 2.1, 1e-12);
}

TEST(Landscape, NeverEvaluatesOutsideTheBounds) {
  double least = infinity;
  const Objective watched{.loss = [&](ConstSpan x) { return least = std::min(least, x[0]), bowl(x); }};
  sample_ground(watched, flat, {{-1, 1}, {-1, 1}}, infinity, {.lower = {0, -infinity}});
  EXPECT_EQ(least, 0);
}

TEST(MapPanel, DoesNotFollowARunThatDiverges) {
  const thalweg::Run good = run_on_bowl(0.17, Outcome::converged);
  const thalweg::Run bad = run_on_bowl(0.5, Outcome::diverged);
  const std::vector<LabelledRun> runs{{"good", &good}, {"bad", &bad}};
  const Figure figure = descent_figure("bowl", {.loss = bowl}, runs);
  const Panel& map = figure.panels[0];
  EXPECT_LT(map.y.range->width(), 6);
  EXPECT_NEAR(map.x.range->width() / map.y.range->width(), panel_aspect, 1e-12);
  EXPECT_LT(figure.panels[1].y.range->high, 1e7);
  EXPECT_THAT(to_svg(figure), Not(::testing::ContainsRegex("[0-9]{7}|nan|inf")));
}

TEST(MapPanel, MarksAMinimumThatNoRunReached) {
  const thalweg::Run slow = run_on_bowl(0.02, Outcome::stopped);
  const std::vector<LabelledRun> runs{{"slow", &slow}};
  const Series cross = map_panel({.loss = bowl}, runs).series.back();
  ASSERT_EQ(cross.mark, Mark::cross);
  EXPECT_NEAR(bowl(Vector{cross.x[0], cross.y[0]}), 0, 1e-9);
}

TEST(Svg, UsersTextStaysText) {
  const std::string text = "<b>&\x01\xff";
  const std::string svg = to_svg({text, {{text, {text}, {text}, {{text, {}, {1, 2}}}}}});
  EXPECT_THAT(svg, HasSubstr(">&lt;b&gt;&amp; \uFFFD</text>"));
  EXPECT_THAT(svg, Not(HasSubstr("<b>")));
}

TEST(Svg, ManyPointsMakeASmallFile) {
  Random random(2);
  Series cloud{.mark = Mark::points};
  for (int i = 0; i < 300'000; ++i) {
    cloud.x.push_back(random.normal());
    cloud.y.push_back(random.normal());
  }
  EXPECT_LT(to_svg({.panels = {{.series = {cloud, {.y = cloud.y}}}}}).size(), 100'000);
  EXPECT_LT(to_svg({.panels = {{.series = {cloud}}}}).size(), 400'000);
}

TEST(Svg, DrawsAnyValues) {
  for (const Scale scale : {Scale::linear, Scale::log}) {
    for (const Vector& y :
         {Vector{}, {0.0}, {5, 5}, {not_a_number, infinity}, {-1e308, 1e308}, {1e-320, 1, 0}}) {
      const std::string svg = to_svg({.panels = {{.y = {.scale = scale}, .series = {{.y = y}}}}});
      EXPECT_THAT(svg, Not(::testing::ContainsRegex("[nN]a[nN]|inf")));
    }
  }
}

TEST(Svg, RefusesASeriesOfUnequalLengths) {
  EXPECT_THROW(to_svg({.panels = {{.series = {{"odd", {1}, {1, 2}}}}}}), Error);
}

}  // namespace
}  // namespace thalweg::plot
