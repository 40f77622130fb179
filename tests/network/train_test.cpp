#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/network/train.hpp>

namespace thalweg {
namespace {

using ::testing::HasSubstr;
using Widths = std::vector<std::size_t>;

// Two inputs in [-1, 1], and a function of them with noise.
struct Problem {
  Problem(std::size_t rows, double (*function)(double, double), double noise = 0)
      : inputs(rows, 2), targets(rows, 1) {
    Random random(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      for (double& value : inputs.row(i)) value = random.uniform(-1, 1);
      targets(i, 0) = function(inputs(i, 0), inputs(i, 1)) + noise * random.normal();
    }
  }
  NetworkData data() const { return {inputs.view(), targets.view(), weights}; }

  Matrix inputs;
  Matrix targets;
  Vector weights;
};

double saddle(double x, double y) { return x * y; }
double quadrant(double x, double y) { return x * y > 0 ? 1 : x > 0 ? 2 : 0; }

Matrix predictions(const NetworkFit& fit, const Problem& problem) {
  Matrix out(problem.inputs.rows(), fit.network.shape.outputs());
  predict(fit.network, problem.inputs.view(), out.view());
  return out;
}

double mean_squared_error(const NetworkFit& fit, const Problem& problem) {
  const Matrix out = predictions(fit, problem);
  double sum = 0;
  for (std::size_t i = 0; i < out.rows(); ++i) sum += std::pow(out(i, 0) - problem.targets(i, 0), 2);
  return sum / static_cast<double>(out.rows());
}

TEST(TrainNetwork, DefaultsLearnASaddleAndNeverClaimAMinimum) {
  const NetworkFit fit = train_network(Problem(1000, saddle, 0.1).data());
  EXPECT_EQ(fit.outcome, Outcome::stopped);
  EXPECT_EQ(fit.stopped_by, StoppedBy::validation);
  EXPECT_EQ(fit.validation_rows, 100);
  EXPECT_LT(mean_squared_error(fit, Problem(500, saddle)), 0.002);
  for (const Checkpoint& checkpoint : fit.checkpoints) {
    EXPECT_GE(*checkpoint.validation_loss, fit.validation_metrics->loss);
  }
}

TEST(TrainNetwork, EveryMethodPicksARateThatLearnsClasses) {
  const Problem training(800, quadrant), test(300, quadrant);
  for (const char* method : {"auto", "gd", "momentum", "nesterov"}) {
    const NetworkFit fit =
        train_network(training.data(), {.descent = {.method = method}, .classes = 3, .epochs = 30});
    const Matrix out = predictions(fit, test);
    double right = 0;
    for (std::size_t i = 0; i < out.rows(); ++i) {
      ASSERT_NEAR(out(i, 0) + out(i, 1) + out(i, 2), 1, 1e-12);
      right += out(i, static_cast<std::size_t>(test.targets(i, 0))) > 0.5 ? 1 : 0;
    }
    EXPECT_GT(right / 300, 0.93) << method;
  }
}

TEST(TrainNetwork, TheAnswerDoesNotDependOnUnitsOrLayout) {
  const Problem plain(200, saddle, 0.1);
  Problem odd = plain;
  std::vector<float> by_columns(400);
  for (std::size_t i = 0; i < 200; ++i) {
    odd.inputs(i, 0) = 1e200 * plain.inputs(i, 0);
    odd.inputs(i, 1) = 1.7e9 + 1000 * plain.inputs(i, 1);
    odd.targets(i, 0) = 1e-9 * (5 + plain.targets(i, 0));
    for (std::size_t j = 0; j < 2; ++j) by_columns[j * 200 + i] = static_cast<float>(plain.inputs(i, j));
  }
  const NetworkOptions options{.activation = Activation::tanh, .epochs = 5, .validation_share = 0};
  const NetworkFit fit = train_network(plain.data(), options), odd_fit = train_network(odd.data(), options);
  EXPECT_NEAR(fit.loss, mean_squared_error(fit, plain), 1e-6);
  EXPECT_NEAR(1e18 * mean_squared_error(odd_fit, odd), fit.loss, 1e-5);
  EXPECT_NEAR(1e18 * odd_fit.loss, fit.loss, 1e-5);
  const MatrixView<const float> view{by_columns.data(), 200, 2, 1, 200};
  EXPECT_NEAR(train_network({view, plain.targets.view()}, options).loss, fit.loss, 1e-5);
}

TEST(TrainNetwork, TheSameSeedGivesTheSameBitsAndThreadsTheSameAnswer) {
  const Problem problem(1000, saddle);
  NetworkOptions options{
      .hidden = Widths{100, 100}, .activation = Activation::gelu, .batch = 130, .epochs = 2};
  const NetworkFit first = train_network(problem.data(), options);
  EXPECT_EQ(train_network(problem.data(), options).network.parameters, first.network.parameters);
  options.descent.threads = 1;
  EXPECT_NEAR(train_network(problem.data(), options).loss, first.loss, 1e-5);
  options.descent.seed = 1;
  EXPECT_NE(train_network(problem.data(), options).network.parameters, first.network.parameters);
}

TEST(TrainNetwork, ThreadsThatShareOutManyInputsGiveTheSameAnswer) {
  Matrix inputs(145, 301);
  Random random(1);
  for (double& value : inputs.values()) value = random.normal();
  const NetworkData data{inputs.view(), inputs.view().middle_columns(7, 2)};
  for (const Widths& hidden : {Widths{37, 5}, Widths{21}}) {
    NetworkOptions options{.descent = {.rate = 0.02},
                           .hidden = hidden,
                           .batch = 70,
                           .epochs = 3,
                           .l2 = 0.01,
                           .validation_share = 0};
    const NetworkFit shared = train_network(data, options);
    options.descent.threads = 1;
    const NetworkFit alone = train_network(data, options);
    EXPECT_NEAR(shared.checkpoints.back().loss, alone.checkpoints.back().loss, 1e-5);
    EXPECT_THAT(shared.network.parameters,
                ::testing::Pointwise(::testing::FloatNear(1e-5F), alone.network.parameters));
  }
}

TEST(TrainNetwork, AFewWildInputsDoNotHideTheRestOfTheirColumn) {
  Problem problem(1000, saddle);
  problem.inputs(17, 0) = 999'999;
  problem.inputs(500, 0) = -1e60;
  EXPECT_LT(mean_squared_error(train_network(problem.data(), {.epochs = 30}), Problem(300, saddle)), 0.01);
}

TEST(TrainNetwork, RowsOfNoWeightHaveNoSay) {
  const Problem clean(200, saddle);
  Problem spoilt = clean;
  spoilt.weights.assign(200, 2);
  spoilt.weights.back() = 0;
  spoilt.targets(199, 0) = spoilt.inputs(199, 0) = 1e9;
  const NetworkData shorter{clean.inputs.view().middle_rows(0, 199),
                            clean.targets.view().middle_rows(0, 199)};
  EXPECT_EQ(train_network(spoilt.data(), {.epochs = 2}).loss, train_network(shorter, {.epochs = 2}).loss);
}

TEST(TrainNetwork, FourRowsOfExclusiveOrAreAllLearnt) {
  const Vector inputs{0, 0, 0, 1, 1, 0, 1, 1}, targets{0, 1, 1, 0};
  const NetworkFit fit =
      train_network({MatrixView<const double>{inputs.data(), 4, 2}, {targets.data(), 4, 1}}, {.classes = 2});
  EXPECT_EQ(fit.outcome, Outcome::stopped);
  EXPECT_EQ(fit.validation_rows, 0);
  EXPECT_EQ(fit.metrics.accuracy, 1);
}

TEST(TrainNetwork, LearnsEveryBendOfAWave) {
  const Problem wave(600, [](double x, double) { return std::sin(20 * x); });
  const NetworkData data{wave.inputs.view().middle_columns(0, 1), wave.targets.view()};
  EXPECT_GT(train_network(data, {.epochs = 300}).metrics.r2, 0.95);
}

TEST(TrainNetwork, LearnsSeveralTargets) {
  const Problem problem(300, saddle);
  const NetworkFit fit = train_network({problem.inputs.view(), problem.inputs.view()}, {.epochs = 20});
  EXPECT_NEAR(predictions(fit, problem)(7, 1), problem.inputs(7, 1), 0.1);
  EXPECT_GT(fit.metrics.r2, 0.99);
}

TEST(TrainNetwork, AnInterruptKeepsTheBestWeightsAndResumingGoesOnFromThem) {
  const Problem problem(500, saddle);
  std::size_t asked = 0;
  const NetworkFit cut =
      train_network(problem.data(), {.descent = {.interrupted = [&] { return ++asked > 40; }}});
  EXPECT_EQ(cut.stopped_by, StoppedBy::interrupt);
  EXPECT_EQ(cut.steps, 40);
  EXPECT_LT(cut.loss, cut.start_loss / 2);
  const NetworkFit resumed = train_network(problem.data(), {.epochs = 20, .start = cut.network});
  EXPECT_EQ(resumed.start_loss, cut.loss);
  EXPECT_LT(resumed.loss, cut.loss / 2);
  EXPECT_THROW(train_network(problem.data(), {.hidden = Widths{3}, .start = cut.network}), Error);
}

TEST(TrainNetwork, ExplainsARateThatIsTooHighOrTooLow) {
  const Problem problem(300, saddle);
  const NetworkFit high = train_network(problem.data(), {.descent = {.rate = 3}});
  EXPECT_EQ(high.outcome, Outcome::diverged);
  EXPECT_THAT(high.message, HasSubstr("gd needs a rate below"));
  EXPECT_NO_THROW(high.network.validate());
  const double limit = *high.diagnosis->curvature.rate_limit;
  EXPECT_EQ(train_network(problem.data(), {.descent = {.rate = limit / 2}, .epochs = 20}).outcome,
            Outcome::stopped);
  EXPECT_THAT(train_network(problem.data(), {.descent = {.rate = 1e-9}}).message, HasSubstr("crawls"));
  EXPECT_THAT(train_network(problem.data(), {.descent = {.method = "adam", .rate = 2}}).message,
              HasSubstr("Dead units"));
}

TEST(TrainNetwork, SaysWhenItOverfitsOrLearnsNothing) {
  const NetworkFit noise = train_network(Problem(1000, [](double, double) { return 0.0; }, 1).data());
  EXPECT_THAT(noise.message, HasSubstr("plateau"));
  const Problem few(20, saddle, 0.3), many(200, saddle, 0.3);
  EXPECT_THAT(train_network(few.data(), {.validation = many.data()}).message, HasSubstr("overfits"));
}

TEST(TrainNetwork, RowsLearntByHeartAreNoPlateau) {
  const auto nothing = [](double, double) { return 0.0; };
  const Problem few(8, nothing, 1), many(100, nothing, 1);
  const std::string message = train_network(few.data(), {.validation = many.data()}).message;
  EXPECT_THAT(message, HasSubstr("overfits"));
  EXPECT_THAT(message, ::testing::Not(HasSubstr("plateau")));
}

TEST(TrainNetwork, BlamesAPenaltyThatIsTooStrong) {
  EXPECT_THAT(train_network(Problem(300, saddle).data(), {.l2 = 100, .validation_share = 0}).message,
              HasSubstr("too strong"));
}

TEST(TrainNetwork, TwoWrongLabelsAmongFewHeldOutRowsDoNotChooseAnUntrainedNetwork) {
  Problem held_out(24, quadrant);
  for (const std::size_t row : {0, 1}) held_out.targets(row, 0) = held_out.targets(row, 0) == 0 ? 2 : 0;
  const NetworkFit fit =
      train_network(Problem(150, quadrant).data(), {.classes = 3, .validation = held_out.data()});
  EXPECT_GT(fit.metrics.accuracy, 0.95);
}

TEST(TrainNetwork, AConstantTargetIsNotScoredAsPerfectOnOtherValues) {
  const Problem constant(10, [](double, double) { return 5.0; }), varied(10, saddle);
  EXPECT_EQ(predictions(train_network(constant.data(), {.epochs = 1}), varied)(0, 0), 5);
  EXPECT_THROW(train_network(constant.data(), {.validation = varied.data()}), Error);
}

TEST(TrainNetwork, NamesThePlaceOfBadInput) {
  const auto refusal = [](const Problem& problem, const NetworkOptions& options = {}) -> std::string {
    try {
      train_network(problem.data(), options);
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  };
  Problem problem(50, quadrant);
  EXPECT_THAT(refusal(problem, {.classes = 2}), HasSubstr("from 0 to 1"));
  EXPECT_THAT(refusal(problem, {.batch = 0}), HasSubstr("at least one row"));
  EXPECT_THAT(refusal(problem, {.validation_share = 1}), HasSubstr("less than 1"));
  EXPECT_THAT(refusal(problem, {.descent = {.method = "lbfgs"}}), HasSubstr("cannot run on minibatches"));
  problem.inputs(4, 1) = not_a_number;
  EXPECT_THAT(refusal(problem), HasSubstr("row 5, column 2"));
  problem.weights.assign(50, -1);
  EXPECT_THAT(refusal(problem), HasSubstr("weight of row 1"));
}

}  // namespace
}  // namespace thalweg
