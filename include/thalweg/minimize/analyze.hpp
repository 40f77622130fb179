#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/diagnosis/analysis.hpp>

namespace thalweg {

struct AnalyzeOptions {
  Options descent;  ///< The method (`auto` is `gd`), rate, momentum, names and bounds to analyse.
  /// Report directions by these runs of parameters, such as the layers of a network.
  std::vector<Group> groups;
  double within = 0.01;        ///< `steps_needed` counts until every parameter is this near the minimum.
  bool seek_minimum = false;   ///< Without it, the figures that need the minimum are empty.
  std::size_t products = 300;  ///< The most Hessian-vector products to spend at one point.
};

/// Measures the curvature at `point` and says what it means for the rate. With no more parameters than
/// `products` the figures are exact; otherwise a Lanczos run finds the largest and bounds the smallest.
Analysis analyze(const Objective& objective, ConstSpan point, const AnalyzeOptions& options = {});

}  // namespace thalweg
