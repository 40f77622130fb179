#include <algorithm>
#include <barrier>
#include <cmath>
#include <thread>
#include <utility>

#include <thalweg/base/error.hpp>

#include "models/glm_examples.hpp"
#include "support/instruction_sets.hpp"

namespace thalweg::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void expect_plain_derivatives(const Example& example, const DesignView& design) {
  const Objective objective = glm_objective({design, example.y, example.weights}, example.options);
  Random random(2);
  const std::size_t size = example.options.form.coefficient_count(example.x.columns());
  Vector w(size), v(size), found(size), ahead(size), wanted, later;
  for (std::size_t j = 0; j < w.size(); ++j) {
    w[j] = random.uniform(-0.3, 0.3);
    v[j] = random.uniform(-1, 1);
    ahead[j] = w[j] + 1e-7 * v[j];
  }
  EXPECT_NEAR(objective.loss_and_gradient(w, found), example.loss(w, wanted), 1e-12);
  EXPECT_THAT(found, near(wanted, 1e-12));
  example.loss(ahead, later);
  for (std::size_t j = 0; j < w.size(); ++j) later[j] = (later[j] - wanted[j]) / 1e-7;
  objective.hessian_product(w, v, found);
  EXPECT_THAT(found, near(later, 1e-4));
}

TEST(GlmKernels, MatchAPlainLoopInEveryLayoutAndInstructionSet) {
  for (const GlmForm& form : every_form) {
    for (const std::size_t columns : {1, 15}) {
      Example example = random_example(form, 271, columns);
      example.options.l2 = 0.1;
      for (std::size_t i = 0; i < 271; ++i)
        example.weights.push_back(i < 100 ? 1 : static_cast<double>(i % 3));
      std::vector<float> floats;
      for (double& value : example.x.values())
        value = floats.emplace_back(static_cast<float>(std::round(64 * value) / 64));
      Matrix flipped(columns, 271);
      for (std::size_t at = 0; at < floats.size(); ++at) flipped(at % columns, at / columns) = floats[at];
      const SparseMatrix sparse = example.sparse();
      const Vector answer = example.fit().parameters;
      EXPECT_LT(example.steepness(answer), 1e-9);
      on_every_instruction_set([&] {
        for (const DesignView& design :
             {example.data().design, DesignView(std::as_const(flipped).view().transposed()),
              DesignView(MatrixView<const float>{floats.data(), 271, columns}), DesignView(sparse.view())}) {
          expect_plain_derivatives(example, design);
          EXPECT_THAT(fit_glm({design, example.y, example.weights}, example.options).parameters,
                      near(answer, 1e-9));
        }
      });
    }
  }
}

TEST(GlmKernels, SoftmaxKeepsTheDigitsOfAWellFittedRow) {
  const Example example = example_of({Family::logistic, 3, false}, 1, {1}, {0});
  const Objective objective = glm_objective(example.data(), example.options);
  const double odds = 2 * std::exp(-50.0);
  on_every_instruction_set([&] {
    Vector gradient(3);
    EXPECT_NEAR(objective.loss_and_gradient(Vector{50, 0, 0}, gradient) / odds, 1, 1e-13);
    EXPECT_NEAR(gradient[0] / odds, -1, 1e-13);
  });
}

TEST(GlmFit, ReachesTheMinimumUnderEveryPenalty) {
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    Example example = random_example(every_form[seed % 4], 150, 1 + seed % 7, seed, 0.7);
    example.options.l1 = seed / 4 % 2 == 0 ? 0 : 0.02;
    example.options.l2 = seed / 8 % 2 == 0 ? 0 : 0.01;
    const GlmFit fit = example.fit();
    EXPECT_EQ(fit.outcome, Outcome::converged) << seed << fit.message;
    EXPECT_LT(example.steepness(fit.parameters), 1e-9) << seed;
    Vector gradient;
    EXPECT_NEAR(fit.start_loss, example.loss(Vector(fit.parameters.size()), gradient), 1e-12) << seed;
  }
}

TEST(GlmFit, DoesNotDependOnUnits) {
  Example example = random_example({Family::logistic}, 200, 2);
  const Vector plain = example.fit().parameters;
  for (std::size_t i = 0; i < 200; ++i) example.x(i, 0) = 1e200 * example.x(i, 0), example.x(i, 1) += 1e7;
  const Vector found = example.fit().parameters;
  EXPECT_NEAR(found[0] * 1e200, plain[0], 1e-7);
  EXPECT_NEAR(found[1], plain[1], 1e-7);
}

// The sample takes one row in 16, so it misses most of a level of four rows.
TEST(GlmFit, AnswerDoesNotRestOnTheSample) {
  Example example = random_example({Family::logistic}, 200'000, 40);
  for (std::size_t i = 0; i < example.y.size(); ++i) example.x(i, 5) = 0;
  for (const std::size_t i : {7, 50'001, 120'002, 199'999})
    example.x(i, 5) = 1, example.y[i] = i < 10 ? 0 : 1;
  const GlmFit fit = example.fit();
  ASSERT_EQ(fit.outcome, Outcome::converged) << fit.message;
  Vector mean(4);
  for (std::size_t k = 0; const std::size_t i : {7, 50'001, 120'002, 199'999}) {
    predict_glm(example.options.form, fit.parameters, example.rows(i, 1).design, Span(mean).subspan(k++, 1));
  }
  EXPECT_NEAR(mean[0] + mean[1] + mean[2] + mean[3], 3, 1e-4);
}

TEST(GlmFit, WideDesignsWithThousandsOfCoefficients) {
  Example example = random_example({Family::logistic}, 1200, 2200, 1, 0.004);
  const SparseMatrix sparse = example.sparse();
  example.options.l2 = 1e-3;
  for (const double l1 : {0.0, 1e-5}) {
    example.options.l1 = l1;
    const GlmFit fit = fit_glm({sparse.view(), example.y}, example.options);
    EXPECT_EQ(fit.outcome, Outcome::converged) << fit.message;
    EXPECT_EQ(fit.method, l1 > 0 ? "orthant-lbfgs" : "newton-lbfgs");
    EXPECT_LT(example.steepness(fit.parameters), 1e-9);
  }
}

// Each level has the targets k − 1 and k + 1: its mean is k, and the residual variance is 2.
TEST(GlmFit, ThousandsOfLevelsGetTheirMeansAndStandardErrors) {
  SparseMatrix x{6000, 2999};
  Vector y;
  for (std::int32_t row = 0; row < 6000; ++row) {
    const std::int32_t level = row / 2;
    if (level > 0) x.indices.push_back(level - 1), x.values.push_back(1);
    x.starts.push_back(static_cast<std::int64_t>(x.values.size()));
    y.push_back(level + (row % 2 == 0 ? -1 : 1));
  }
  const GlmFit fit = fit_glm({x.view(), y});
  const Inference inference = infer({x.view(), y}, {}, fit);
  EXPECT_NEAR(fit.parameters[1233], 1234, 1e-7);
  EXPECT_NEAR(inference.standard_errors.at(1233), std::sqrt(2.0), 1e-9);
  EXPECT_NEAR(inference.standard_errors.back(), 1, 1e-9);
}

TEST(GlmFit, FixedRateIsTheTextbookLoop) {
  Example example = random_example({Family::logistic}, 50, 2);
  example.options.descent = {.rate = 0.3, .stop = {.steps = 5}};
  Vector w(3), gradient;
  for (int step = 0; step < 5; ++step) {
    example.loss(w, gradient);
    for (std::size_t j = 0; j < 3; ++j) w[j] -= 0.3 * gradient[j];
  }
  const GlmFit fit = example.fit();
  EXPECT_EQ(fit.outcome, Outcome::stopped);
  EXPECT_THAT(fit.parameters, near(w, 1e-14));
}

TEST(GlmFit, MinibatchesComeNearTheMinimum) {
  for (const GlmForm& form : every_form) {
    Example example = random_example(form, 500, 3);
    const double best = example.fit().loss;
    example.options.batch = 25;
    example.options.epochs = 40;
    const GlmFit fit = example.fit();
    EXPECT_EQ(fit.outcome, Outcome::stopped) << fit.message;
    EXPECT_NEAR(fit.loss, best, 0.01 * best);
  }
}

TEST(GlmFit, ValidationReturnsTheBestPoint) {
  for (const char* method : {"auto", "gd"}) {
    const Example example = random_example({Family::logistic}, 400, 25);
    GlmOptions options{.descent = {.method = method, .record_path = true}, .form = example.options.form};
    options.validation = example.rows(80, 320);
    const GlmFit fit = fit_glm(example.rows(0, 80), options);
    EXPECT_EQ(fit.outcome, Outcome::stopped) << fit.message;
    EXPECT_EQ(fit.stopped_by, StoppedBy::validation);
    EXPECT_NEAR(fit.validation_metrics->loss, std::ranges::min(fit.validation_losses), 1e-9);
    EXPECT_GT(fit.validation_losses.back(), fit.validation_metrics->loss);
  }
}

TEST(GlmFit, ValidationStillNamesRedundantColumns) {
  Example example = random_example({Family::logistic}, 400, 25);
  for (std::size_t i = 0; i < 400; ++i) example.x(i, 7) = 3;
  example.options.validation = example.rows(80, 320);
  const GlmFit fit = fit_glm(example.rows(0, 80), example.options);
  EXPECT_EQ(fit.stopped_by, StoppedBy::validation);
  EXPECT_EQ(fit.redundant.size(), 1);
  EXPECT_THAT(fit.message, HasSubstr("x[7] (constant)"));
}

TEST(GlmFit, ValidationDoesNotHideDivergence) {
  const Example example = random_example({Family::linear}, 100, 2);
  const GlmFit fit =
      fit_glm(example.rows(0, 80), {.descent = {.rate = 5}, .validation = example.rows(80, 20)});
  EXPECT_EQ(fit.outcome, Outcome::diverged) << fit.message;
  EXPECT_NE(fit.stopped_by, StoppedBy::interrupt);
}

TEST(GlmFit, BadInputNamesItsPlace) {
  const auto refused = [](GlmForm form, const Vector& x, const Vector& y, const char* words) {
    EXPECT_THAT([&] { example_of(form, 1, x, y).fit(); }, ThrowsMessage<Error>(HasSubstr(words)));
  };
  refused({Family::linear}, {1, not_a_number, 3}, {1, 2, 4}, "x[0] in row 2");
  refused({Family::linear}, {1, 2, 3}, {1, 2, infinity}, "row 3");
  refused({Family::poisson}, {1, 2, 3}, {1, -2, 4}, "row 2");
  refused({Family::logistic}, {1, 2, 3}, {0, 0.5, 1}, "row 2");
  refused({Family::logistic}, {1, 2, 3}, {0, 0, 0}, "class '1'");
  refused({Family::linear}, {}, {}, "no rows");
  const SparseMatrix beyond{1, 2, {0, 1}, {2}, {1}};
  EXPECT_THAT([&] { fit_glm({beyond.view(), Vector{1}}); }, ThrowsMessage<Error>(HasSubstr("index 2")));
}

// Threads that stand in for processes.
class FakeRank final : public Ranks {
 public:
  static constexpr std::size_t all = 3;
  struct Meeting {
    std::barrier<> barrier{all};
    std::vector<std::string> bytes{all};
  };

  FakeRank(Meeting& meeting, std::size_t rank) : meeting_(meeting), rank_(rank) {}
  std::size_t index() const override { return rank_; }
  std::size_t count() const override { return all; }

  std::vector<std::string> gather(std::string bytes) const override {
    meeting_.bytes[rank_] = std::move(bytes);
    meeting_.barrier.arrive_and_wait();
    std::vector<std::string> copies = meeting_.bytes;
    meeting_.barrier.arrive_and_wait();
    return copies;
  }
  void sum(Span values) const override {
    combine(values, 0, [](double a, double b) { return a + b; });
  }
  double largest(double value) const override {
    combine({&value, 1}, -infinity, [](double a, double b) { return std::max(a, b); });
    return value;
  }

 private:
  void combine(Span values, double start, double (*join)(double, double)) const {
    if (values.empty()) return;
    const auto parts = gather({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    std::ranges::fill(values, start);
    Vector other(values.size());
    for (const std::string& part : parts) {
      part.copy(reinterpret_cast<char*>(other.data()), values.size_bytes());
      std::ranges::transform(values, other, values.begin(), join);
    }
  }

  Meeting& meeting_;
  std::size_t rank_;
};

// The middle rank has no rows.
void expect_same_on_three_ranks(const Example& example) {
  const std::size_t cut = example.y.size() / 3 + 1, edges[] = {0, cut, cut, example.y.size()};
  FakeRank::Meeting meeting;
  std::vector<GlmFit> fits(FakeRank::all);
  std::vector<std::thread> threads;
  for (std::size_t index = 0; index < FakeRank::all; ++index) {
    threads.emplace_back([&, index] {
      const FakeRank rank(meeting, index);
      GlmOptions options = example.options;
      options.descent = {.threads = 1, .ranks = &rank};
      fits[index] = fit_glm(example.rows(edges[index], edges[index + 1] - edges[index]), options);
    });
  }
  for (std::thread& thread : threads) thread.join();
  const GlmFit alone = example.fit();
  EXPECT_EQ(fits[0].outcome, alone.outcome);
  EXPECT_THAT(fits[0].parameters, near(alone.parameters, 1e-10));
  for (const GlmFit& fit : fits) EXPECT_EQ(fit.parameters, fits[0].parameters);
}

TEST(GlmRanks, GiveTheAnswerOfOneProcess) {
  for (const GlmForm& form : every_form) {
    Example example = random_example(form, 300, 4);
    for (std::size_t i = 0; i < 300; ++i) example.x(i, 3) = example.x(i, 0) - example.x(i, 1);
    expect_same_on_three_ranks(example);
    example = random_example(form, 300, 4);
    example.options.l1 = 0.003;
    expect_same_on_three_ranks(example);
  }
  Example separable = random_example({Family::logistic}, 300, 2);
  for (std::size_t i = 0; i < 300; ++i) separable.x(i, 1) = i > 280 ? separable.y[i] : 0;
  expect_same_on_three_ranks(separable);
  expect_same_on_three_ranks(random_example({Family::logistic}, 200'000, 40));
}

}  // namespace
}  // namespace thalweg::testing
