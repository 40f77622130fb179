#include <thalweg/network/train.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>

#include "network/check_input.hpp"
#include "network/holdout.hpp"
#include "network/network_loss.hpp"
#include "network/probe.hpp"
#include "network/verdict.hpp"

namespace thalweg {
namespace {

constexpr std::size_t most_values_in_a_batch = 250'000'000;
constexpr std::size_t patience_with_few_rows = 500;

// The first layer has about four units for each input.
std::vector<std::size_t> default_hidden(std::size_t inputs) {
  return {64 * std::clamp<std::size_t>((inputs + 15) / 16, 1, 4), 64};
}

// Without biases every rectifier would bend at the mean of the inputs. And large weights on inputs that do
// not matter are never quite unlearnt, so among several inputs they start small (Glorot and Bengio, 2010).
void spread_first_rectifiers(Network& network, Random& random) {
  const Shape& shape = network.shape;
  if (shape.layers() < 2 || (shape.activation != Activation::relu && shape.activation != Activation::gelu))
    return;
  const std::size_t inputs = shape.inputs(), units = shape.widths[1];
  const double limit = std::sqrt(6 / static_cast<double>(inputs <= 2 ? inputs : inputs + units));
  std::generate_n(network.parameters.begin(), shape.offset(1),
                  [&] { return static_cast<float>(random.uniform(-limit, limit)); });
}

Network fresh_network(const NetworkData& data, RowList rows, const NetworkOptions& options) {
  Network network{.classifies = options.classes > 0};
  Shape& shape = network.shape;
  shape = {options.hidden.value_or(default_hidden(columns_of(data.inputs))),
           options.activation.value_or(Activation::relu)};
  shape.widths.insert(shape.widths.begin(), columns_of(data.inputs));
  shape.widths.push_back(network.classifies ? options.classes : data.targets.columns);
  shape.validate();
  Random random(options.descent.seed + 1);
  network.parameters = initial_parameters<float>(shape, random);
  spread_first_rectifiers(network, random);

  const auto scaling_of = [&](const Inputs& values, bool robust) {
    const std::size_t columns = columns_of(values);
    return options.scale ? standard_scaling(values, data.weights, rows, robust)
                         : Scaling{Vector(columns, 0), Vector(columns, 1)};
  };
  network.input_scaling = scaling_of(data.inputs, true);
  if (!network.classifies) network.target_scaling = scaling_of(data.targets, false);
  return network;
}

// A few dozen steps an epoch, in batches that fill the vector registers.
std::size_t default_batch(std::size_t rows) { return rows < 2'000 ? 32 : rows < 8'000 ? 64 : 128; }

// Adam moves every weight by about the rate, so a unit's input moves further the wider and deeper the network
// is.
double adam_rate(const Shape& shape, std::size_t batch) {
  const auto widest = static_cast<double>(*std::max_element(shape.widths.begin(), shape.widths.end() - 1));
  const auto layers = static_cast<double>(shape.layers());
  return 0.01 * std::min(1.0, std::pow(64 / widest, 0.75)) * std::min(1.0, 3 / layers) *
         std::sqrt(std::min(1.0, static_cast<double>(batch) / 128));
}

MinibatchPlan plan_for(const Network& network, const Examples& training, const NetworkOptions& options) {
  const Options& descent = options.descent;
  MinibatchPlan plan{
      .method =
          descent.method == "auto" && !descent.rate && !descent.momentum ? "adam" : chosen_method(descent),
      .batch = std::min(options.batch.value_or(default_batch(training.size())), training.size()),
      .epochs = options.epochs};
  if (plan.method == "auto") plan.method = "gd";  // A momentum of zero was given.
  if (const std::size_t most = most_values_in_a_batch / network.shape.units(); plan.batch > most) {
    throw Error(fmt::format("A batch of {} needs too much memory; this network takes at most {}.",
                            counted(plan.batch, "row"), counted(most, "row")));
  }
  if (descent.rate) return plan;
  if (plan.method == "adam") {
    plan.own_rate = adam_rate(network.shape, plan.batch);
  } else {
    // Under noise, momentum multiplies the step by 1 / (1 - momentum).
    const double carried = plan.method == "gd" ? 0 : descent.momentum.value_or(0.9);
    const double top = measure_curvature(network, training, options.l2).max;
    plan.own_rate = std::sqrt(1 - carried) / (top > 1 && top < infinity ? top : 1);
  }
  return plan;
}

}  // namespace

NetworkFit train_network(const NetworkData& data, const NetworkOptions& options) {
  const Stopwatch clock;
  const ThreadLimit threads(options.descent.threads);
  check_input(data, options);
  const Split split = split_rows(data, options);
  NetworkFit fit{.network = options.start ? *options.start : fresh_network(data, split.training, options)};
  Network& network = fit.network;
  const Examples training(data, split.training, network);
  const Examples validation(options.validation.value_or(data), split.validation, network);

  MinibatchPlan plan = plan_for(network, training, options);
  if (validation.size() > 0 && validation.size() < steady_validation_rows)
    plan.patience = patience_with_few_rows;
  NetworkLoss loss(network, training, validation, options.l2, plan.batch);
  MinibatchRun run = descend_by_batches<float>(loss, network.parameters, plan, options.descent, clock);
  std::optional<Curvature> at_start;
  if (options.descent.rate) at_start = measure_curvature(network, training, options.l2);
  network.parameters.assign(run.parameters.begin(), run.parameters.end());
  run.parameters.clear();
  static_cast<Run&>(fit) = run;
  fit.metrics = loss.metrics(network.parameters, training);
  if (validation.size() > 0) fit.validation_metrics = loss.metrics(network.parameters, validation);
  fit.training_rows = training.size();
  fit.validation_rows = validation.size();
  fit.batch = plan.batch;
  fit.epochs = run.epochs;
  fit.checkpoints = std::move(run.checkpoints);
  fit.kept = run.kept;

  if (fit.outcome != Outcome::invalid_start) {
    const std::vector<float> last(run.last_parameters.begin(), run.last_parameters.end());
    fit.dead_units = count_dead_units(network.shape, last, training);
    const double constant = loss.loss_of_a_constant(validation.size() > 0 ? validation : training);
    give_verdict(fit,
                 {measure_curvature(network, training, options.l2), at_start, run.highest_loss,
                  constant * loss.loss_unit(), options.l2 > 0 || options.descent.weight_decay > 0},
                 options.descent);
  }
  fit.seconds = clock.seconds();
  return fit;
}

}  // namespace thalweg
