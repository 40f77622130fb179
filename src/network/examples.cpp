#include "network/examples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {
namespace {

// Columns are taken a few cache lines at a time, which suits both orders.
constexpr std::size_t group = 48;
constexpr std::size_t quantile_rows = 500;

// A few wild values can make the deviation wider than all the rest of a column. Then the rest sets the scale.
template <class T>
void discount_outliers(MatrixView<const T> column, RowList rows, double& centre, double& spread) {
  Vector sample(std::min(rows.size(), quantile_rows));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = column(rows[i * rows.size() / sample.size()], 0);
  const auto tail = static_cast<std::ptrdiff_t>((sample.size() + 50) / 100);
  if (!all_finite(sample)) return;
  std::nth_element(sample.begin(), sample.begin() + tail, sample.end());
  const double low = sample.begin()[tail];
  std::nth_element(sample.begin() + tail, sample.end() - 1 - tail, sample.end());
  const double high = sample.end()[-1 - tail];
  if (!std::isnormal(high - low) || high - low >= spread) return;
  centre = std::midpoint(low, high);
  spread = (high - low) / 4;
}

template <class T>
void measure_group(MatrixView<const T> values, ConstSpan weights, RowList rows, bool robust, double* centres,
                   double* spreads) {
  std::array<double, group> low{}, high{}, inverse{}, sum{}, squares{}, at_low{};
  low.fill(infinity);
  high.fill(-infinity);
  for (const std::size_t row : rows) {
    for (std::size_t j = 0; j < values.columns; ++j) {
      const double value = values(row, j);
      low[j] = std::min(low[j], value);
      high[j] = std::max(high[j], value);
    }
  }
  // Sums are of values mapped to [0, 2], so that no choice of units can overflow or cancel.
  const auto half_range = [&](std::size_t j) { return high[j] / 2 - low[j] / 2; };
  for (std::size_t j = 0; j < values.columns; ++j)
    inverse[j] = std::isnormal(half_range(j)) ? 1 / half_range(j) : 0;
  double total = 0;
  for (const std::size_t row : rows) {
    const double weight = weights.empty() ? 1 : weights[row];
    total += weight;
    for (std::size_t j = 0; j < values.columns; ++j) {
      const double mapped = values(row, j) * inverse[j] - low[j] * inverse[j];
      sum[j] += weight * mapped;
      squares[j] += weight * mapped * mapped;
      at_low[j] += mapped == 0 ? weight : 0;
    }
  }
  for (std::size_t j = 0; j < values.columns; ++j) {
    const double mean = sum[j] / total;
    // A value that is not finite is reported, with its place, when the rows are scaled.
    if (!std::isfinite(mean + half_range(j))) continue;
    centres[j] = std::lerp(low[j], high[j], mean / 2);
    spreads[j] = half_range(j) * std::sqrt(std::max(0.0, squares[j] / total - mean * mean));
    if (!robust) continue;
    discount_outliers(values.middle_columns(j, 1), rows, centres[j], spreads[j]);
    if (at_low[j] < total) spreads[j] /= std::sqrt(1 - at_low[j] / total);
  }
}

// The slow path, for a row that holds a value beyond the linear range.
template <class T>
void scale_far_values(float* scaled, MatrixView<const T> inputs, std::size_t row, const Scaling& scaling) {
  for (std::size_t j = 0; j < inputs.columns; ++j) {
    if (std::abs(scaled[j]) <= Scaling::linear_range) continue;
    const double value = inputs(row, j);
    if (scaling.compresses && std::isfinite(value)) {
      const double far = (value - scaling.centres[j]) / scaling.spreads[j];
      const double excess =
          std::fmin(std::abs(far), std::numeric_limits<double>::max()) - Scaling::linear_range;
      scaled[j] = static_cast<float>(std::copysign(Scaling::linear_range + std::log1p(excess), far));
    }
    if (std::isfinite(scaled[j])) continue;
    throw Error(fmt::format("The input in row {}, column {} is {}{}.", row + 1, j + 1, value,
                            std::isfinite(value) ? ", which is too large" : ""));
  }
}

template <class T>
void scale_rows(float* out, MatrixView<const T> inputs, const Scaling& scaling, RowList rows) {
  const std::size_t width = inputs.columns + 1;
  for (std::size_t first = 0; first < inputs.columns; first += group) {
    const std::size_t count = std::min(group, inputs.columns - first);
    std::array<double, group> factors{};
    for (std::size_t j = 0; j < count; ++j) {
      factors[j] = scaling.spreads[first + j] > 0 ? 1 / scaling.spreads[first + j] : 0;
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < count; ++j) {
        const double value = inputs(rows[i], first + j);
        out[i * width + first + j] = static_cast<float>((value - scaling.centres[first + j]) * factors[j]);
      }
    }
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    out[i * width + inputs.columns] = 1;
    int far = 0;
    for (std::size_t j = 0; j < inputs.columns; ++j)
      far += std::abs(out[i * width + j]) <= Scaling::linear_range ? 0 : 1;
    if (far > 0) scale_far_values(out + i * width, inputs, rows[i], scaling);
  }
}

// A target with no spread is predicted as a constant, so the error at any other value cannot be scaled.
double scaled_target(double target, const Scaling& scaling, std::size_t column) {
  const double centre = scaling.centres[column], spread = scaling.spreads[column];
  if (spread > 0) return (target - centre) / spread;
  if (target == centre) return 0;
  throw Error(
      fmt::format("The target is {} in every row that the network first trains on, so it cannot learn the "
                  "value {}. Train it afresh on rows whose target varies.",
                  centre, target));
}

}  // namespace

std::size_t rows_of(const Inputs& inputs) {
  return std::visit([](const auto& view) { return view.rows; }, inputs);
}

std::size_t columns_of(const Inputs& inputs) {
  return std::visit([](const auto& view) { return view.columns; }, inputs);
}

Scaling standard_scaling(const Inputs& values, ConstSpan weights, RowList rows, bool robust) {
  const std::size_t columns = columns_of(values);
  Scaling scaling{Vector(columns), Vector(columns), robust};
  parallel_for((columns + group - 1) / group, [&](std::size_t index) {
    const std::size_t first = index * group;
    const auto measure = [&](const auto& view) {
      measure_group(view.middle_columns(first, std::min(group, columns - first)), weights, rows, robust,
                    &scaling.centres[first], &scaling.spreads[first]);
    };
    std::visit(measure, values);
  });
  return scaling;
}

void scale_inputs(float* out, const Inputs& inputs, const Scaling& scaling, RowList rows) {
  std::visit([&](const auto& view) { scale_rows(out, view, scaling, rows); }, inputs);
}

Examples::Examples(const NetworkData& data, RowList rows, const Network& network)
    : width(network.shape.inputs() + 1),
      inputs(std::make_unique_for_overwrite<float[]>(rows.size() * width)) {
  constexpr std::size_t block = 128;
  const std::size_t parts = part_count(rows.size() * width);
  parallel_for(parts, [&](std::size_t part) {
    const Range range = part_of(rows.size(), parts, part);
    for (std::size_t first = range.begin; first < range.end; first += block) {
      scale_inputs(inputs.get() + first * width, data.inputs, network.input_scaling,
                   rows.subspan(first, std::min(block, range.end - first)));
    }
  });

  const auto weight_of = [&](std::size_t row) { return data.weights.empty() ? 1 : data.weights[row]; };
  double total = 0;
  for (const std::size_t row : rows) total += weight_of(row);
  for (const std::size_t row : rows) {
    weights.push_back(static_cast<float>(weight_of(row) / total * static_cast<double>(rows.size())));
    for (std::size_t j = 0; j < data.targets.columns; ++j) {
      const double target = data.targets(row, j);
      targets.push_back(
          static_cast<float>(network.classifies ? target : scaled_target(target, network.target_scaling, j)));
    }
  }
}

}  // namespace thalweg
