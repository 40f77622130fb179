#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include <thalweg/base/error.hpp>
#include <thalweg/network/layers.hpp>

#include "network/network_loss.hpp"
#include "network/output_loss.hpp"
#include "network/probe.hpp"
#include "support/instruction_sets.hpp"

namespace thalweg {
namespace {

constexpr Activation activations[] = {Activation::relu, Activation::tanh, Activation::gelu,
                                      Activation::logistic, Activation::identity};

Vector normal_values(std::size_t count, Random& random) {
  Vector values(count);
  for (double& value : values) value = random.normal();
  return values;
}

struct Batch {
  static constexpr std::size_t size = 7;

  Batch(const Shape& shape, Random& random)
      : inputs(normal_values(shape.inputs() * size, random)),
        targets(normal_values(shape.outputs() * size, random)) {
    inputs.resize(inputs.size() + size, 1);
  }
  MatrixView<const double> view() const { return {inputs.data(), inputs.size() / size, size}; }

  /// Leaves the derivatives by the outputs in their place.
  double loss(MatrixView<double> outputs, bool classifies) const {
    double sum = 0;
    for (std::size_t i = 0; i < size; ++i) {
      sum += classifies ? cross_entropy(outputs, i, i % outputs.rows, 1.0)
                        : squared_error(outputs, i, &targets[i * outputs.rows], 1.0);
    }
    return sum;
  }

  Vector inputs;
  Vector targets;
};

void check_gradient(const Shape& shape, bool classifies) {
  Random random(1);
  Vector x = normal_values(shape.parameter_count(), random), gradient(x.size());
  const Batch batch(shape, random);
  Layers<double> layers(shape);
  const MatrixView<double> outputs = layers.forward(x, batch.view());
  batch.loss(outputs, classifies);
  layers.backward(outputs, gradient);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto loss_at = [&](double shift) {
      Vector moved = x;
      moved[i] += shift;
      return batch.loss(layers.forward(moved, batch.view()), classifies);
    };
    ASSERT_NEAR(gradient[i], (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6, 1e-5 * (1 + std::abs(gradient[i])))
        << name_of(shape.activation) << ", parameter " << i;
  }
}

TEST(Layers, GradientsMatchDifferencesForEveryActivationAndLoss) {
  testing::on_every_instruction_set([] {
    for (const Activation activation : activations) {
      for (const bool classifies : {false, true}) check_gradient({{3, 5, 2, 4, 3}, activation}, classifies);
      check_gradient({{2, 9, 1}, activation}, false);
    }
    check_gradient({{4, 2}}, true);
  });
}

template <class T>
void check_activation(Activation activation, double (*definition)(double), double tolerance) {
  const std::vector<T> pass_through{1, 0, 1, 0};
  const std::vector<T> inputs{-200, -3, -0.5, 0, 0.25, 2, 200, NAN, 1, 1, 1, 1, 1, 1, 1, 1};
  Layers<T> layers({{1, 1, 1}, activation});
  const MatrixView<T> outputs = layers.forward(pass_through, {inputs.data(), 2, 8});
  for (std::size_t i = 0; i < 7; ++i) EXPECT_NEAR(outputs(0, i), definition(inputs[i]), tolerance);
  EXPECT_TRUE(std::isnan(outputs(0, 7))) << name_of(activation);
}

TEST(Layers, ActivationsFollowTheirDefinitionsAndPassOnNan) {
  double (*const definitions[])(double) = {
      [](double x) { return std::max(x, 0.0); }, std::tanh,
      [](double x) {
        return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
      },
      [](double x) { return 1 / (1 + std::exp(-x)); }, [](double x) { return x; }};
  testing::on_every_instruction_set([&] {
    for (std::size_t i = 0; i < std::size(activations); ++i) {
      check_activation<double>(activations[i], definitions[i], 1e-15);
      check_activation<float>(activations[i], definitions[i], 1e-6);
    }
  });
}

TEST(Layers, TangentMatchesDifferences) {
  Random random(2);
  const Shape shape{{3, 6, 5, 2}, Activation::tanh};
  const Vector x = normal_values(shape.parameter_count(), random),
               direction = normal_values(x.size(), random);
  const Batch batch(shape, random);
  Vector moved = x;
  for (std::size_t i = 0; i < x.size(); ++i) moved[i] += 1e-8 * direction[i];
  Layers<double> here(shape), there(shape);
  const auto before = here.forward(x, batch.view()), after = there.forward(moved, batch.view());
  const auto tangent = here.tangent(direction);
  for (std::size_t i = 0; i < 2 * Batch::size; ++i) {
    EXPECT_NEAR(tangent.data[i], (after.data[i] - before.data[i]) / 1e-8, 1e-4);
  }
}

TEST(Shape, RefusesEmptyLayersAndSizesThatWouldWrapAround) {
  EXPECT_THROW((Shape{{3, 0, 1}}.validate()), Error);
  EXPECT_THROW((Shape{{3, std::size_t{1} << 63, 2}}.validate()), Error);
  EXPECT_THROW((Shape{std::vector<std::size_t>(2000, 1)}.validate()), Error);
}

// One unscaled input, which is -3 or 3, and one output.
struct TwoPoints {
  Vector inputs{-3, 3, 3, -3}, targets{1, 0, 2, 1}, weights{1, 3, 1, 3};
  std::vector<std::size_t> rows{0, 1, 2, 3};
  Network network{
      .shape = {{1, 1}}, .parameters = {0.5F, -1}, .input_scaling = {{0}, {1}}, .target_scaling = {{0}, {1}}};
  Examples examples{
      {MatrixView<const double>{inputs.data(), 4, 1}, {targets.data(), 4, 1}, weights}, rows, network};
};

// The errors are -3.5, 0.5, -1.5 and -3.5.
TEST(NetworkLoss, WeighsRowsAndPenalisesWeightsButNotBiases) {
  const TwoPoints problem;
  const Examples none;
  NetworkLoss loss(problem.network, problem.examples, none, 2, 4);
  std::vector<float> gradient(2);
  EXPECT_NEAR(loss.sum(problem.network.parameters, problem.rows, 0.25, gradient, 0), 52.0 / 8 + 0.5, 1e-6);
  EXPECT_NEAR(loss.loss(problem.network.parameters), 52.0 / 8 + 0.5, 1e-6);
  EXPECT_NEAR(gradient[0], 2 * 42.0 / 8 + 2, 1e-5);
  EXPECT_NEAR(gradient[1], 2 * -14.0 / 8, 1e-5);
}

TEST(Probe, FindsTheTopCurvatureOfLinearAndSoftmaxModels) {
  TwoPoints problem;
  EXPECT_NEAR(measure_curvature(problem.network, problem.examples, 0).max, 2 * 9, 0.01);
  // Two equally likely classes bend by 1/2 along their difference.
  problem.network = {.shape = {{1, 2}}, .parameters = {0, 0, 0, 0}, .classifies = true};
  EXPECT_NEAR(measure_curvature(problem.network, problem.examples, 0).max, 9.0 / 2, 0.01);
}

TEST(Probe, CountsUnitsThatAreOffOnEveryRow) {
  const TwoPoints problem;
  const std::vector<float> parameters{1, 1, -1, /* biases */ 0, -4, -4, /* output */ 1, 1, 1, 0};
  EXPECT_EQ(count_dead_units({{1, 3, 1}}, parameters, problem.examples), std::vector<std::size_t>{2});
}

}  // namespace
}  // namespace thalweg
