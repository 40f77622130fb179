#include "network/holdout.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>

#include "network/examples.hpp"

namespace thalweg {
namespace {

std::vector<std::size_t> rows_with_weight(const NetworkData& data) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < data.targets.rows; ++row) {
    if (data.weights.empty() || data.weights[row] > 0) rows.push_back(row);
  }
  return rows;
}

// A handful of rows cannot judge a network, and tens of thousands judge it no better than some thousands.
double default_share(std::size_t rows) {
  if (rows < 25) return 0;
  return std::min(rows < 500 ? 0.2 : 0.1, 20'000 / static_cast<double>(rows));
}

}  // namespace

Split split_rows(const NetworkData& data, const NetworkOptions& options) {
  Split split{.training = rows_with_weight(data)};
  if (split.training.empty()) throw Error("There are no rows to train on.");
  if (options.validation) {
    split.validation = rows_with_weight(*options.validation);
    if (split.validation.empty()) throw Error("There are no rows to validate on.");
    return split;
  }
  const double share = options.validation_share.value_or(default_share(split.training.size()));
  const auto class_of = [&](std::size_t row) {
    return options.classes > 0 ? static_cast<std::size_t>(data.targets(row, 0)) : 0;
  };
  std::vector<std::size_t> unseen(std::max<std::size_t>(options.classes, 1));
  for (const std::size_t row : split.training) ++unseen[class_of(row)];
  // Rounding is carried from class to class, and each keeps a row to train on.
  std::vector<std::size_t> wanted;
  double owed = 0;
  for (const std::size_t count : unseen) {
    owed += share * static_cast<double>(count);
    wanted.push_back(std::min(static_cast<std::size_t>(std::max(0.0, std::round(owed))),
                              std::max<std::size_t>(count, 1) - 1));
    owed -= static_cast<double>(wanted.back());
  }
  // Selection sampling (Knuth's algorithm S), on a stream of its own.
  Random random(~options.descent.seed);
  std::erase_if(split.training, [&](std::size_t row) {
    if (random.below(unseen[class_of(row)]--) >= wanted[class_of(row)]) return false;
    --wanted[class_of(row)];
    split.validation.push_back(row);
    return true;
  });
  if (options.validation_share > 0 && split.validation.empty()) {
    throw Error("There are too few rows to hold out that share of them.");
  }
  return split;
}

}  // namespace thalweg
