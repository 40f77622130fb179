#pragma once
#include <cstddef>
#include <vector>

#include <thalweg/network/train.hpp>

namespace thalweg {

/// Rising lists of rows. A row of no weight is in neither.
struct Split {
  std::vector<std::size_t> training;
  std::vector<std::size_t> validation;  ///< Of the validation data, if the options have any.
};

Split split_rows(const NetworkData& data, const NetworkOptions& options);

}  // namespace thalweg
