#include "network/check_input.hpp"

#include <fmt/core.h>

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

#include "network/examples.hpp"

namespace thalweg {
namespace {

void check_rows(const NetworkData& data, std::size_t classes, std::string_view noun) {
  const std::size_t rows = rows_of(data.inputs);
  if (data.targets.rows != rows || (!data.weights.empty() && data.weights.size() != rows)) {
    throw Error(fmt::format("The inputs have {}, but the {} have {}.", counted(rows, noun),
                            data.targets.rows != rows ? "targets" : "weights",
                            data.targets.rows != rows ? data.targets.rows : data.weights.size()));
  }
  if (classes > 0 && data.targets.columns != 1) throw Error("A classifier takes one column of targets.");
  check_weights(data.weights, noun);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t j = 0; j < data.targets.columns; ++j) {
      const double target = data.targets(row, j);
      if (!std::isfinite(target))
        throw Error(fmt::format("The target of {} {} is {}.", noun, row + 1, target));
      if (classes > 0 &&
          (target < 0 || target >= static_cast<double>(classes) || target != std::floor(target))) {
        throw Error(fmt::format("The class of {} {} is {}; it must be a whole number from 0 to {}.", noun,
                                row + 1, target, classes - 1));
      }
    }
  }
}

void check_start(const Network& start, const NetworkData& data, const NetworkOptions& options) {
  start.validate();
  const Shape& shape = start.shape;
  if (shape.inputs() != columns_of(data.inputs)) {
    throw Error(fmt::format("The network to resume takes {}, not {}.", counted(shape.inputs(), "input"),
                            columns_of(data.inputs)));
  }
  if (start.classifies != (options.classes > 0) ||
      shape.outputs() != (start.classifies ? options.classes : data.targets.columns)) {
    throw Error(fmt::format("The network to resume predicts {}, which these targets are not.",
                            start.classifies ? counted(shape.outputs(), "class", "classes")
                                             : counted(shape.outputs(), "quantity", "quantities")));
  }
  if (options.hidden && *options.hidden != std::vector(shape.widths.begin() + 1, shape.widths.end() - 1)) {
    throw Error("The hidden layers differ from those of the network to resume. Leave them out.");
  }
  if (options.activation.value_or(shape.activation) != shape.activation) {
    throw Error(fmt::format("The network to resume has the activation {}, not {}.", name_of(shape.activation),
                            name_of(*options.activation)));
  }
}

}  // namespace

void check_weights(ConstSpan weights, std::string_view noun) {
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] >= 0 && weights[row] < infinity) continue;
    throw Error(fmt::format("The weight of {} {} is {}; it must be finite and not negative.", noun, row + 1,
                            weights[row]));
  }
}

void check_input(const NetworkData& data, const NetworkOptions& options) {
  validate(options.descent);
  if (options.descent.ranks->count() > 1) throw Error("A network trains on one machine only.");
  if (!(options.l2 >= 0 && options.l2 < infinity)) {
    throw Error(fmt::format("The L2 penalty must be finite and not negative, but it is {}.", options.l2));
  }
  if (const auto share = options.validation_share; share && !(*share >= 0 && *share < 1)) {
    throw Error(
        fmt::format("The validation share must be at least 0 and less than 1, but it is {}.", *share));
  }
  if (options.classes == 1) throw Error("A classifier needs at least two classes.");
  check_rows(data, options.classes, "row");
  if (const auto& validation = options.validation) {
    if (options.validation_share)
      throw Error("Give either validation rows or a share to hold out, not both.");
    if (columns_of(validation->inputs) != columns_of(data.inputs) ||
        validation->targets.columns != data.targets.columns) {
      throw Error("The validation rows must have the same columns as the training rows.");
    }
    check_rows(*validation, options.classes, "validation row");
  }
  if (options.start) check_start(*options.start, data, options);
}

}  // namespace thalweg
