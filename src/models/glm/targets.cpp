#include "models/glm/targets.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {
namespace {

struct CountTerms {
  double y_log_y = 0;
  double least_loss = 0;  ///< log y! − y log y + y
};

CountTerms count_terms(double y) {
  if (y == 0) return {};
  const double log_y = std::log(y);
  if (y < 100) return {y * log_y, std::log(std::tgamma(y + 1)) - y * log_y + y};
  // Stirling's series, where the difference above would cancel.
  return {y * log_y, (std::log(2 * std::numbers::pi) + log_y) / 2 + (1 - 1 / (30 * y * y)) / (12 * y)};
}

CountTerms tabled_count_terms(double y) {
  static const auto small = [] {
    std::array<CountTerms, 128> table;
    for (std::size_t count = 0; count < table.size(); ++count) {
      table[count] = count_terms(static_cast<double>(count));
    }
    return table;
  }();
  return y < small.size() && static_cast<int>(y) == y ? small[static_cast<int>(y)] : count_terms(y);
}

[[noreturn]] void refuse_row(std::size_t row, double y, double weight, const GlmForm& form) {
  if (!(weight >= 0 && weight < infinity)) {
    throw Error(fmt::format("A weight must be finite and not negative, but that of row {} is {}.", row + 1,
                            rounded(weight, 9)));
  }
  const std::string needed = form.family == Family::linear ? "finite"
                             : form.family == Family::poisson
                                 ? "finite and not negative"
                                 : fmt::format("a class from 0 to {}", form.classes - 1);
  throw Error(fmt::format("The target of a {} model must be {}, but that of row {} is {}.",
                          name_of(form.family), needed, row + 1, rounded(y, 9)));
}

// Adds up what `add(sums, row, y, weight)` makes of each row.
template <class Sums, class Add>
Vector sum_over_rows(const Observations& data, const Ranks& ranks, const Sums& zeros, const Add& add) {
  const std::size_t parts = part_count(4 * data.targets.size());
  std::vector<Sums> partial(parts);
  parallel_for(parts, [&](std::size_t part) {
    const Range range = part_of(data.targets.size(), parts, part);
    Sums sums = zeros;
    for (std::size_t i = range.begin; i < range.end; ++i) {
      add(sums, i, data.targets[i], data.weights.empty() ? 1 : data.weights[i]);
    }
    partial[part] = std::move(sums);
  });
  Vector total(zeros.size());
  for (const Sums& sums : partial) add_scaled(total, 1, sums);
  ranks.sum(total);
  return total;
}

void require_size(std::size_t size, const char* noun, std::size_t rows) {
  if (size == rows) return;
  throw Error(fmt::format("The design has {}, but {} given.", counted(rows, "row"),
                          counted(size, noun) + (size == 1 ? " was" : " were")));
}

void summarise_quantity(Targets& targets, const Observations& data, const GlmForm& form, const Ranks& ranks) {
  const double mean = targets.mean;
  const auto add = [&](auto& sums, std::size_t, double y, double weight) {
    sums[0] += weight * (y - mean) * (y - mean);
    sums[1] += weight * std::abs(y);
  };
  const Vector sums = sum_over_rows(data, ranks, std::array<double, 2>{}, add);
  if (const double size = sums[1] / targets.weight; size > 0 && size < 1e-120) {
    throw Error(fmt::format("Targets of about {} are too small to square. Rescale them.", rounded(size)));
  }
  const double variance = sums[0] / targets.weight;
  targets.zero_loss = variance + mean * mean;
  if (std::isinf(targets.zero_loss)) throw Error("The targets are too large to square. Rescale them.");
  targets.null_loss = form.intercept ? variance : targets.zero_loss;
}

void summarise_classes(Targets& targets, const Observations& data, const GlmForm& form, const Ranks& ranks) {
  const auto add = [](Vector& sums, std::size_t, double y, double weight) {
    sums[static_cast<std::size_t>(y)] += weight;
  };
  targets.class_weights = sum_over_rows(data, ranks, Vector(form.classes), add);
  targets.zero_loss = std::log(static_cast<double>(form.classes));
  for (const double weight : targets.class_weights) {
    if (weight > 0) targets.null_loss -= weight / targets.weight * std::log(weight / targets.weight);
  }
  if (!form.intercept) targets.null_loss = targets.zero_loss;
}

void summarise_counts(Targets& targets, const Observations& data, const GlmForm& form, const Ranks& ranks) {
  const auto add = [](auto& sums, std::size_t, double y, double weight) {
    const CountTerms terms = tabled_count_terms(y);
    sums[0] += weight * terms.y_log_y;
    sums[1] += weight * terms.least_loss;
  };
  const Vector sums = sum_over_rows(data, ranks, std::array<double, 2>{}, add);
  const double y_log_y = sums[0] / targets.weight;
  targets.least_loss = sums[1] / targets.weight;
  targets.zero_loss = 1 - targets.mean + y_log_y;
  targets.null_loss = form.intercept ? y_log_y - count_terms(targets.mean).y_log_y : targets.zero_loss;
}

}  // namespace

Targets::Targets(const Observations& data, const GlmForm& form, const Ranks& ranks) {
  require_size(data.targets.size(), "target", rows_of(data.design));
  if (!data.weights.empty()) require_size(data.weights.size(), "weight", rows_of(data.design));
  const bool classes = form.family == Family::logistic;
  if (classes && form.classes < 2) throw Error("A logistic model needs at least two classes.");
  const double lowest = form.family == Family::linear ? -std::numeric_limits<double>::max() : 0;
  const double end = classes ? static_cast<double>(form.classes) : infinity;
  const auto add = [&](auto& sums, std::size_t row, double y, double row_weight) {
    if (!(row_weight >= 0 && row_weight < infinity && y >= lowest && y < end) ||
        (classes && static_cast<int>(y) != y)) {
      refuse_row(row, y, row_weight, form);
    }
    sums[0] += row_weight;
    sums[1] += row_weight > 0 ? 1 : 0;
    sums[2] += row_weight * y;
  };
  const Vector sums = sum_over_rows(data, ranks, std::array<double, 3>{}, add);
  weight = sums[0];
  rows = sums[1];
  if (rows == 0) throw Error("There are no rows, or none has any weight.");
  if (!std::isnormal(weight)) throw Error("The weights are too large or too small to add up. Rescale them.");
  mean = sums[2] / weight;
  if (form.family == Family::linear) summarise_quantity(*this, data, form, ranks);
  if (form.family == Family::logistic) summarise_classes(*this, data, form, ranks);
  if (form.family == Family::poisson) summarise_counts(*this, data, form, ranks);
}

}  // namespace thalweg::glm
