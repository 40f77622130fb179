// Each test gives the C++ block of a page the inputs that it speaks of, and looks at its results.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <filesystem>

#include <thalweg/formula/batch_evaluator.hpp>
#include <thalweg/formula/evaluator.hpp>
#include <thalweg/io/output_file.hpp>
#include <thalweg/minimize/formula_objective.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/plot/runs.hpp>

#include "includes.inc"

namespace {

using thalweg::Vector;

TEST(Manual, Curves) {
  const Vector t{0, 1, 2, 3}, y{8, 4, 2, 1};
#include "curves.inc"
  EXPECT_NEAR(fit.parameters[1], std::log(2), 1e-9);
}

TEST(Manual, Echo) {
  std::vector<float> played(4800), recorded(4800), clean(4800, 1);
#include "echo.inc"
  EXPECT_EQ(clean, recorded);
}

TEST(Manual, Explorer) {
  const auto objective = thalweg::objective_of(thalweg::Formula("x^2+5*y^2"), {"x", "y"});
  const Vector start{3, 1};
  const auto home = std::filesystem::current_path();
  const auto folder = std::filesystem::path(testing::TempDir()) / std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::filesystem::current_path(folder);
#include "explorer.inc"
  EXPECT_GT(std::filesystem::file_size("run.svg"), 1000U);
  std::filesystem::current_path(home);
  std::filesystem::remove_all(folder);
}

TEST(Manual, Fit) {
#include "fit.inc"
  EXPECT_EQ(fit.outcome, thalweg::Outcome::converged);
  EXPECT_EQ(fit.parameters.size(), problem.names.size());
}

TEST(Manual, Formulas) {
  const Vector x{0, 3, 1}, parameters{3, 1}, times{0, 1}, start{0};
  const std::vector<thalweg::ConstSpan> columns{times};
  Vector gradient(3), values(2);
  thalweg::Matrix slopes(2, 2);
#include "formulas.inc"
  EXPECT_EQ(value, 3);
  EXPECT_NEAR(values[1], 3 / std::exp(1), 1e-14);
  EXPECT_NEAR(result.parameters[0], 2, 1e-12);
}

TEST(Manual, LeastSquares) {
#include "least-squares.inc"
  EXPECT_NEAR(line.parameters[0], 1, 1e-12);
  EXPECT_NEAR(line.parameters[1], 2, 1e-12);
}

TEST(Manual, LinearModels) {
  const Vector inputs{0, 0, 1, 1, 1}, targets{0, 1, 0, 1, 1};
  const double* values = inputs.data();
  const std::size_t rows = 5, columns = 1;
#include "linear-models.inc"
  EXPECT_NEAR(fit.parameters[0], std::log(2), 1e-6);
  EXPECT_NEAR(errors.standard_errors[0], std::sqrt(3.5), 1e-5);
}

TEST(Manual, Networks) {
  Vector cells, labels, shares(3);
  for (int row = 0; row < 300; ++row) cells.push_back(labels.emplace_back(row % 3));
  const thalweg::MatrixView<const double> inputs{cells.data(), 300, 1}, targets{labels.data(), 300, 1};
  const thalweg::MatrixView<const double> new_inputs{&cells[2], 1, 1};
  const thalweg::MatrixView<double> probabilities{shares.data(), 1, 3};
#include "networks.inc"
  EXPECT_GT(shares[2], 0.5);
}

TEST(Manual, Pde) {
#include "pde.inc"
  EXPECT_NEAR(values[0][1], 20 + 70 * std::exp(-1.2), 1e-4);
}

TEST(Manual, Tables) {
#include "tables.inc"
  EXPECT_EQ(rents.size(), 120U);
}

}  // namespace
