#pragma once
#include <thalweg/network/train.hpp>

namespace thalweg {

/// Throws an Error that names what is wrong with the options, or with the sizes, targets or weights of the
/// data.
void check_input(const NetworkData& data, const NetworkOptions& options);

}  // namespace thalweg
