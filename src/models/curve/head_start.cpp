#include "models/curve/head_start.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/curve/formula_residuals.hpp"
#include "models/curve/search.hpp"

namespace thalweg::curve {
namespace {

constexpr std::size_t rows_per_parameter = 100;
constexpr std::size_t fewest_rows = 500;
constexpr std::size_t least_stride = 8;
constexpr std::size_t most_stride = 64;
constexpr std::size_t most_steps = 100;
constexpr double least_standard_errors = 6;

bool shows_every_term(const Search& search, std::size_t rows) {
  const Finding& found = search.finding;
  const Vector& parameters = search.run.parameters;
  if (found.ground != Ground::minimum || found.basic.size() < parameters.size()) return false;
  for (std::size_t j = 0; j < parameters.size(); ++j) {
    double variance = 0;
    for (std::size_t k = j; k < parameters.size(); ++k) variance += found.axes(k, j) * found.axes(k, j);
    const double error = std::sqrt(variance * search.run.loss / static_cast<double>(rows));
    if (std::abs(parameters[found.basic[j]]) < least_standard_errors * error) return false;
  }
  return true;
}

}  // namespace

Vector head_start(const Formula& model, const std::vector<std::string>& parameters, const CurveData& data,
                  ConstSpan observed, ConstSpan start, const Options& options) {
  const std::size_t stride =
      std::min(most_stride, observed.size() / std::max(fewest_rows, rows_per_parameter * start.size()));
  if (stride < least_stride || chosen_method(options) != "auto" || options.stop.steps) return {};

  // One row at random from each stretch, so that neither the order of the rows nor a period in them matters.
  const auto sample_of = [&](ConstSpan column) {
    Random random(options.seed);
    Vector sample(column.size() / stride);
    for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = column[i * stride + random.below(stride)];
    return sample;
  };
  std::vector<Vector> columns;
  for (const ConstSpan column : data.columns) columns.push_back(sample_of(column));
  const Vector weights = sample_of(data.weights), sampled = sample_of(observed);
  if (!weights.empty() && max_abs(weights) == 0) return {};

  const CurveData sample{data.names, {columns.begin(), columns.end()}, weights};
  FormulaResiduals problem(model, parameters, sample, sampled);
  const Options quiet{.method = "lm",
                      .stop = {.steps = most_steps, .seconds = options.stop.seconds},
                      .bounds = options.bounds,
                      .interrupted = options.interrupted};
  Starts starts(problem, start, quiet);
  const Search found = search(problem, starts, {}, quiet, {});
  return shows_every_term(found, problem.weighted_rows()) ? found.run.parameters : Vector();
}

}  // namespace thalweg::curve
