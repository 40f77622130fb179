#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/random.hpp>
#include <thalweg/base/wording.hpp>

namespace thalweg {
namespace {

std::size_t sum_below(std::size_t count) {
  std::atomic<std::size_t> sum = 0;
  parallel_for(count, [&](std::size_t i) { sum += i; });
  return sum;
}

TEST(Parallel, VisitsEachIndexOnceAndPassesOnAnException) {
  EXPECT_EQ(sum_below(1000), 499500U);
  EXPECT_THROW(parallel_for(4, [](std::size_t) { throw Error("bad"); }), Error);
}

TEST(Parallel, ALimitHoldsOnlyWhileItLives) {
  const std::size_t all = thread_count();
  {
    const ThreadLimit one(1);
    EXPECT_EQ(part_count(1'000'000'000), 1U);
  }
  EXPECT_EQ(thread_count(), all);
}

TEST(Parallel, PartsCoverTheRangeAtMultiples) {
  for (std::size_t size = 0; size < 70; ++size) {
    std::size_t next = 0;
    for (std::size_t part = 0; part < 3; ++part) {
      const Range range = part_of(size, 3, part, 8);
      EXPECT_EQ(range.begin, next);
      EXPECT_TRUE(range.begin % 8 == 0 || range.begin == size);
      next = range.end;
    }
    EXPECT_EQ(next, size);
  }
}

TEST(Parallel, AForkedChildCanRunLoops) {
  sum_below(1000);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(sum_below(1000) == 499500 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(sum_below(10), 45U);
}

TEST(Random, MatchesSplitMix64AndHasTheRightMoments) {
  Random random(0);
  EXPECT_EQ(random(), 0xe220a8397b1dcdafU);
  double sum = 0, squares = 0;
  for (int i = 0; i < 40000; ++i) {
    const double value = random.normal();
    sum += value / 40000;
    squares += value * value / 40000;
  }
  EXPECT_NEAR(sum, 0, 0.02);
  EXPECT_NEAR(squares, 1, 0.03);
}

TEST(Wording, WritesNumbersAndListsForSentences) {
  EXPECT_EQ(rounded(1.0 / 13), "0.0769");
  EXPECT_EQ(rounded(12549), "12500");
  EXPECT_EQ(rounded(1.234e-9, 2), "1.2e-9");
  EXPECT_EQ(rounded(-0.0), "0");
  EXPECT_EQ(counted(1, "step"), "1 step");
  EXPECT_EQ(counted(1234567, "entry", "entries"), "1,234,567 entries");
  const std::vector<std::string> names{"height", "weight_kg", "age"};
  EXPECT_EQ(listed(names), "height, weight_kg and age");
  EXPECT_EQ(listed(names, 1), "height and 2 more");
  EXPECT_EQ(suggestion("Hieght", names), " Did you mean 'height'?");
  EXPECT_EQ(suggestion("colour", names), "");
}

TEST(Error, PutsThePlaceFirst) {
  EXPECT_STREQ(Error("Bad.", {.file = "a.csv", .line = 3, .column = 2}).what(),
               "a.csv, line 3, column 2: Bad.");
}

}  // namespace
}  // namespace thalweg
