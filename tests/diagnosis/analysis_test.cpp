#include <gmock/gmock.h>

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/diagnosis/rate_model.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/minimize/analyze.hpp>
#include <thalweg/minimize/minimize.hpp>

#include "support/objectives.hpp"

namespace thalweg {
namespace {

using testing::formula_loss;
using ::testing::HasSubstr;

// A bowl with chosen curvatures, turned by three reflections.
struct RotatedBowl {
  Vector curvatures;
  Vector minimum;
  Vector start;
  std::vector<Vector> mirrors{3};

  explicit RotatedBowl(std::uint64_t seed) {
    Random random(seed);
    const double unit = std::pow(10, random.uniform(-3, 3));
    for (std::size_t i = 0, n = 2 + random.below(5); i < n; ++i) {
      curvatures.push_back(unit * std::pow(10, random.uniform(0, 2)));
      minimum.push_back(random.uniform(-3, 3));
      start.push_back(random.uniform(-3, 3));
      for (Vector& mirror : mirrors) mirror.push_back(random.normal());
    }
    std::sort(curvatures.begin(), curvatures.end());
  }

  static void reflect(Span v, const Vector& mirror) {
    add_scaled(v, -2 * dot(v, mirror) / dot(mirror, mirror), mirror);
  }

  Vector along_axes(ConstSpan x) const {
    Vector error(x.size());
    step_from(error, x, -1, minimum);
    for (const Vector& mirror : mirrors) reflect(error, mirror);
    return error;
  }

  Objective objective() const {
    const auto loss_and_gradient = [this](ConstSpan x, Span gradient) {
      const Vector error = along_axes(x);
      for (std::size_t i = 0; i < x.size(); ++i) gradient[i] = curvatures[i] * error[i];
      const double loss = dot(error, gradient) / 2;
      for (std::size_t k = mirrors.size(); k-- > 0;) reflect(gradient, mirrors[k]);
      return loss;
    };
    return {.loss_and_gradient = loss_and_gradient, .quadratic = true};
  }
};

TEST(Analysis, ForetellsTheLimitOfEachMethodOnRotatedBowls) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const RotatedBowl bowl(seed);
    for (const char* method : {"gd", "momentum", "nesterov"}) {
      Options options{.method = method, .stop = {.steps = 1500}};
      const Curvature curvature = analyze(bowl.objective(), bowl.start, {options}).curvature;
      EXPECT_NEAR(curvature.max / bowl.curvatures.back(), 1, 1e-5);
      EXPECT_NEAR(curvature.min / bowl.curvatures.front(), 1, 1e-3);
      options.rate = 0.98 * *curvature.rate_limit;
      const Result under = minimize(bowl.objective(), bowl.start, options);
      EXPECT_LT(under.loss, 1e-6 * under.start_loss) << method << seed;
      EXPECT_TRUE(succeeded(under.outcome)) << under.message;
      options.rate = 1.02 * *curvature.rate_limit;
      const Result over = minimize(bowl.objective(), bowl.start, options);
      EXPECT_GT(over.loss, over.start_loss) << method << seed;
      EXPECT_EQ(over.outcome, Outcome::diverged) << over.message;
    }
  }
}

TEST(Analysis, ForetellsTheFactorsAndTheStepsOnRotatedBowls) {
  for (std::uint64_t seed = 100; seed < 140; ++seed) {
    const RotatedBowl bowl(seed);
    for (const char* method : {"gd", "momentum"}) {
      const double rate = Random(seed).uniform(0.3, 1.9) / bowl.curvatures.back();
      const Options options{.method = method, .rate = rate, .stop = {.steps = 3000}, .record_path = true};
      const Analysis analysis =
          analyze(bowl.objective(), bowl.start, {.descent = options, .seek_minimum = true});
      const auto path = minimize(bowl.objective(), bowl.start, options).path;
      const auto arrival = std::find_if(path.begin(), path.end(), [&](Vector point) {
        add_scaled(point, -1, bowl.minimum);
        return max_abs(point) <= 0.01;
      });
      EXPECT_EQ(analysis.steps_needed, static_cast<std::size_t>(arrival - path.begin())) << method << seed;
      if (options.method != "gd") continue;
      for (std::size_t k = 0; k < bowl.start.size(); ++k) {
        EXPECT_NEAR(analysis.factors[k], bowl.along_axes(path[1])[k] / bowl.along_axes(path[0])[k], 1e-4);
      }
    }
  }
}

TEST(RateModel, HasTheKnownLimitsAndBestRates) {
  EXPECT_DOUBLE_EQ(RateModel({.method = "momentum", .momentum = 0.5}).limit(10), 0.3);
  EXPECT_DOUBLE_EQ(RateModel({.weight_decay = 2}).limit(8), 0.2);
  EXPECT_DOUBLE_EQ(RateModel({.method = "adam"}).limit(1), 38);
  EXPECT_DOUBLE_EQ(RateModel({.method = "momentum", .momentum = 0.25}).best_rate(1, 9), 0.25);
  EXPECT_NEAR(RateModel({.method = "nesterov", .momentum = 0}).best_rate(1, 9), 0.2, 1e-12);
  EXPECT_NEAR(RateModel({.method = "nesterov", .momentum = 0.5}).left_after(0.1, 1, 2), 0.6975, 1e-15);
}

TEST(Analysis, BoundsTheEndsOfAHugeSpectrumAndNamesTheGroup) {
  const Objective objective{.loss_and_gradient = [](ConstSpan x, Span gradient) {
    for (std::size_t i = 0; i < x.size(); ++i)
      gradient[i] = (i == 15000 ? 150 : 1 + static_cast<double>(i % 1000) / 10) * x[i];
    return dot(x, gradient) / 2;
  }};
  const Analysis analysis =
      analyze(objective, Vector(20000, 1), {.groups = {{"first", 10000}, {"second", 10000}}, .products = 30});
  EXPECT_NEAR(analysis.curvature.max, 150, 1e-3);
  EXPECT_TRUE(analysis.curvature.min_is_bound);
  EXPECT_GE(analysis.curvature.min, 0.999);
  EXPECT_EQ(analysis.products, 30U);
  EXPECT_EQ(analysis.curvature.stiffest.front().name, "second");
  EXPECT_FALSE(analysis.minimum);
  EXPECT_THAT(analysis.message, HasSubstr("only bound the smallest"));
}

TEST(Analysis, ReportsNegativeAndZeroCurvature) {
  const Analysis saddle = analyze(formula_loss("x^2-y^2"), Vector{1, 1}, {.seek_minimum = true});
  EXPECT_EQ(saddle.curvature.rate_limit, 1);
  EXPECT_FALSE(saddle.curvature.best_rate || saddle.curvature.condition_number || saddle.minimum);
  const Analysis trough = analyze(formula_loss("(x+y)^2"), Vector{3, 1}, {.seek_minimum = true});
  EXPECT_EQ(trough.curvature.min, 0);
  EXPECT_NEAR(trough.minimum->front(), 1, 1e-9);
  EXPECT_FALSE(analyze(formula_loss("x"), Vector{1}).curvature.rate_limit);
  EXPECT_THROW(analyze(formula_loss("log(x)"), Vector{-1}), Error);
}

TEST(Analysis, SaysThatItsFiguresAreLocalOffAQuadratic) {
  const Analysis analysis = analyze(formula_loss("exp(x)-x"), Vector{2}, {.seek_minimum = true});
  EXPECT_NEAR(analysis.curvature.max, std::exp(2), 1e-12);
  EXPECT_NEAR(analysis.at_minimum->max, 1, 1e-9);
  EXPECT_THAT(analysis.message, HasSubstr("local"));
}

}  // namespace
}  // namespace thalweg
