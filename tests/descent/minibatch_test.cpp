#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/descent/minibatch.hpp>

namespace thalweg {
namespace {

// The mean of (x - i)² over the rows i = 0 ... 99, which is least at 49.5.
class Distances : public BatchLoss<double> {
 public:
  std::size_t rows() const override { return 100; }
  double sum(ConstSpan x, std::span<const std::size_t> rows, double factor, Span gradient,
             std::size_t) override {
    double total = gradient[0] = 0;
    for (const std::size_t row : rows) {
      const double gap = x[0] - static_cast<double>(row);
      total += factor * gap * gap;
      gradient[0] += 2 * factor * gap;
      visited.push_back(row);
    }
    return total;
  }
  double loss(ConstSpan x) override { return std::pow(x[0] - 49.5, 2) + 833.25; }
  std::optional<double> validation_loss(ConstSpan x) override {
    return held_out ? std::optional(std::pow(x[0] - *held_out, 2)) : std::nullopt;
  }

  MinibatchRun run(const MinibatchPlan& plan, const Options& options = {}) {
    return descend_by_batches<double>(*this, Vector{0}, plan, options);
  }

  std::optional<double> held_out;
  std::vector<std::size_t> visited;
};

TEST(Minibatch, AWholeBatchWithAGivenRateIsTheTextbookLoop) {
  const MinibatchRun run = Distances().run({"gd", 100, 6}, {.rate = 0.1});
  EXPECT_NEAR(run.parameters[0], 49.5 * (1 - std::pow(0.8, 6)), 1e-12);
  EXPECT_EQ(run.stopped_by, StoppedBy::steps);
  EXPECT_EQ(run.outcome, Outcome::stopped);
}

TEST(Minibatch, EachEpochVisitsEveryRowOnceInANewOrder) {
  Distances loss;
  EXPECT_EQ(loss.run({"gd", 30, 2}, {.rate = 0.1}).steps, 8);
  ASSERT_EQ(loss.visited.size(), 200);
  std::vector<std::size_t> all(100);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_TRUE(std::is_permutation(all.begin(), all.end(), loss.visited.begin()));
  EXPECT_TRUE(std::is_permutation(all.begin(), all.end(), loss.visited.begin() + 100));
  EXPECT_FALSE(std::equal(loss.visited.begin(), loss.visited.begin() + 100, loss.visited.begin() + 100));
}

TEST(Minibatch, AGivenRatePastTheLimitDivergesButItsOwnIsLowered) {
  EXPECT_EQ(Distances().run({"gd", 10, 5}, {.rate = 1.2}).outcome, Outcome::diverged);
  const MinibatchRun overflow = Distances().run({"gd", 10}, {.rate = 1e20});
  EXPECT_EQ(overflow.outcome, Outcome::diverged);
  EXPECT_TRUE(std::isfinite(overflow.parameters[0]));
  const MinibatchRun rescued = Distances().run({.method = "gd", .batch = 10, .own_rate = 100});
  EXPECT_EQ(rescued.outcome, Outcome::stopped);
  EXPECT_NEAR(rescued.parameters[0], 49.5, 1);
}

TEST(Minibatch, KeepsThePointWithTheLowestValidationLoss) {
  Distances loss;
  loss.held_out = 20;
  const MinibatchRun run = loss.run({"gd", 100}, {.rate = 0.005});
  EXPECT_EQ(run.stopped_by, StoppedBy::validation);
  EXPECT_NEAR(run.parameters[0], 20, 0.15);
  EXPECT_GT(run.last_parameters[0], 40);
  EXPECT_EQ(run.loss, loss.loss(run.parameters));
}

TEST(Minibatch, TolerancesAreTestedOnWholeEpochs) {
  const MinibatchRun flat = Distances().run({"gd", 10}, {.rate = 0.002, .stop = {.gradient_tolerance = 10}});
  EXPECT_EQ(flat.stopped_by, StoppedBy::gradient);
  EXPECT_NEAR(flat.parameters[0], 45, 0.6);
  const MinibatchRun slow = Distances().run({"gd", 10}, {.rate = 0.002, .stop = {.loss_tolerance = 5}});
  EXPECT_EQ(slow.stopped_by, StoppedBy::loss_change);
  EXPECT_EQ(slow.steps % 10, 0);
}

}  // namespace
}  // namespace thalweg
