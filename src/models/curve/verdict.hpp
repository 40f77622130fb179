#pragma once
#include <string>
#include <vector>

#include <thalweg/models/curve_fit.hpp>

#include "models/curve/search.hpp"

namespace thalweg::curve {

/// Sets the outcome and the message of a fit from what the check found at its end.
void give_verdict(CurveFit& fit, const Search& search, const std::vector<std::string>& names);

/// Sets the covariance and the inference of a fit that converged.
void add_uncertainty(CurveFit& fit, const Finding& found, const RowResiduals& problem,
                     const CurveOptions& options);

}  // namespace thalweg::curve
