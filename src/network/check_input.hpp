#pragma once
#include <thalweg/network/train.hpp>

namespace thalweg {

/// Throws an Error for a weight that is negative or not finite. `noun` is what a row is called.
void check_weights(ConstSpan weights, std::string_view noun);

/// Throws an Error that names what is wrong with the options, or with the sizes, targets or weights of the
/// data.
void check_input(const NetworkData& data, const NetworkOptions& options);

}  // namespace thalweg
