#include <thalweg/network/network.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "network/examples.hpp"
#include "network/output_loss.hpp"

namespace thalweg {
namespace {

bool fits(const Scaling& scaling, std::size_t columns) {
  return scaling.centres.size() == columns && scaling.spreads.size() == columns &&
         all_finite(scaling.centres) &&
         std::ranges::all_of(scaling.spreads, [](double spread) { return spread >= 0 && spread < infinity; });
}

void write_predictions(const Network& network, MatrixView<float> outputs, MatrixView<double> out) {
  const Vector &centres = network.target_scaling.centres, &spreads = network.target_scaling.spreads;
  for (std::size_t i = 0; i < out.rows; ++i) {
    for (std::size_t j = 0; j < out.columns; ++j) {
      out(i, j) = network.classifies ? outputs(j, i) : centres[j] + spreads[j] * outputs(j, i);
    }
    if (network.classifies) softmax(out.transposed(), i);
  }
}

}  // namespace

void Network::validate() const {
  shape.validate();
  if (parameters.size() != shape.parameter_count()) {
    throw Error(fmt::format("The network has {}, but its layers need {}.",
                            counted(parameters.size(), "parameter"), shape.parameter_count()));
  }
  if (!std::ranges::all_of(parameters, [](float value) { return std::isfinite(value); })) {
    throw Error("The network has a parameter that is not finite.");
  }
  if (!fits(input_scaling, shape.inputs()) || !fits(target_scaling, classifies ? 0 : shape.outputs())) {
    throw Error("The network needs a finite centre and spread for each input and each target.");
  }
}

void predict(const Network& network, const Inputs& inputs, MatrixView<double> out) {
  network.validate();
  if (columns_of(inputs) != network.shape.inputs()) {
    throw Error(fmt::format("The network takes {}, not {}.", counted(network.shape.inputs(), "input"),
                            columns_of(inputs)));
  }
  if (out.rows != rows_of(inputs) || out.columns != network.shape.outputs()) {
    throw Error(fmt::format("The predictions are {} by {}, not {} by {}.", rows_of(inputs),
                            network.shape.outputs(), out.rows, out.columns));
  }
  const std::size_t parts = part_count(out.rows * network.parameters.size() / 8);
  const std::size_t width = network.shape.inputs() + 1;
  parallel_for(parts, [&](std::size_t part) {
    const Range range = part_of(out.rows, parts, part, 16);
    Layers<float> layers(network.shape);
    std::vector<std::size_t> rows(std::min<std::size_t>(96, range.size()));
    std::vector<float> scaled(rows.size() * width);
    for (std::size_t first = range.begin; first < range.end; first += rows.size()) {
      rows.resize(std::min(rows.size(), range.end - first));
      std::iota(rows.begin(), rows.end(), first);
      scale_inputs(scaled.data(), inputs, network.input_scaling, rows);
      write_predictions(network,
                        layers.forward(network.parameters, {scaled.data(), width, rows.size(), 1, width}),
                        out.middle_rows(first, rows.size()));
    }
  });
}

}  // namespace thalweg
