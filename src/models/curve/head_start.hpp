#pragma once
#include <thalweg/models/curve_fit.hpp>

namespace thalweg::curve {

/// The fit to a sample of a long table, from which all the rows need only a few steps. It is empty unless the
/// sample clearly shows every term: one that it misses could be led off to fit noise.
Vector head_start(const Formula& model, const std::vector<std::string>& parameters, const CurveData& data,
                  ConstSpan observed, ConstSpan start, const Options& options);

}  // namespace thalweg::curve
