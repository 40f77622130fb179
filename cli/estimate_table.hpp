#pragma once
#include <string>
#include <vector>

#include <thalweg/base/vector.hpp>
#include <thalweg/models/wald.hpp>

namespace thalweg::cli {

/// A row for each estimate from `first` on, with whatever the inference holds. A long table is cut short,
/// and says so.
std::string estimate_table(const std::vector<std::string>& names, const char* heading, ConstSpan estimates,
                           const Inference& inference, ConstSpan closed_form = {}, std::size_t first = 0);

}  // namespace thalweg::cli
