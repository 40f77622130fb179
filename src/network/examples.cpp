#include "network/examples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>

namespace thalweg {
namespace {

// Columns are taken a few cache lines at a time, which suits both orders.
constexpr std::size_t group = 48;

template <class T>
void measure_group(MatrixView<const T> values, ConstSpan weights, RowList rows, bool spare_rare,
                   double* centres, double* spreads) {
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
    if (spare_rare && at_low[j] < total) spreads[j] /= std::sqrt(1 - at_low[j] / total);
  }
}

template <class T>
[[noreturn]] void report_fault(MatrixView<const T> inputs, std::size_t row, const float* scaled) {
  std::size_t column = 0;
  while (std::isfinite(scaled[column])) ++column;
  const double value = inputs(row, column);
  throw Error(fmt::format("The input in row {}, column {} is {}{}.", row + 1, column + 1, value,
                          std::isfinite(value) ? ", too far from the others for single precision" : ""));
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
    int faults = 0;
    for (std::size_t j = 0; j < inputs.columns; ++j)
      faults += std::abs(out[i * width + j]) < INFINITY ? 0 : 1;
    if (faults > 0) report_fault(inputs, rows[i], out + i * width);
  }
}

}  // namespace

std::size_t rows_of(const Inputs& inputs) {
  return std::visit([](const auto& view) { return view.rows; }, inputs);
}

std::size_t columns_of(const Inputs& inputs) {
  return std::visit([](const auto& view) { return view.columns; }, inputs);
}

Scaling standard_scaling(const Inputs& values, ConstSpan weights, RowList rows, bool spare_rare) {
  const std::size_t columns = columns_of(values);
  Scaling scaling{Vector(columns), Vector(columns)};
  parallel_for((columns + group - 1) / group, [&](std::size_t index) {
    const std::size_t first = index * group;
    const auto measure = [&](const auto& view) {
      measure_group(view.middle_columns(first, std::min(group, columns - first)), weights, rows, spare_rare,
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
  const auto& [centres, spreads] = network.target_scaling;
  for (const std::size_t row : rows) {
    weights.push_back(static_cast<float>(weight_of(row) / total * static_cast<double>(rows.size())));
    for (std::size_t j = 0; j < data.targets.columns; ++j) {
      const double target = data.targets(row, j);
      const double scaled = network.classifies ? target
                            : spreads[j] > 0   ? (target - centres[j]) / spreads[j]
                                               : 0;
      targets.push_back(static_cast<float>(scaled));
    }
  }
}

}  // namespace thalweg
