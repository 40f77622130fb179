#pragma once
#include <cstddef>
#include <optional>
#include <vector>

#include <thalweg/minimize/minimize.hpp>
#include <thalweg/plot/survey.hpp>

namespace thalweg::plot {

/// A run with what a lesson wants to know of each step. NaN stands for what is not known.
struct Trail {
  Result result;
  /// The minimum of the valley that the run ended in, or that of the survey if it ended in none.
  std::optional<Vector> bottom;
  std::optional<Regime> regime;      ///< Of plain gradient descent at a fixed rate, where it ended.
  bool gentlest_is_slowest = false;  ///< Then it sets the pace, whatever the regime of the stiffest.
  bool crawls = false;               ///< That pace gains under a tenth in each step.
  std::vector<Vector> gradients;
  Vector distances;    ///< From the bottom.
  Vector miss_angles;  ///< In degrees, between straight down and straight to the bottom.

  /// The step from which the run stays within `distance` of the bottom.
  std::optional<std::size_t> arrival(double distance) const;
  /// The steps at which these stopping rules would have ended the run.
  std::optional<std::size_t> gradient_stop(double tolerance) const;
  std::optional<std::size_t> loss_change_stop(double tolerance) const;
};

/// Runs from the survey's start. The time limit of the options holds again for finding the bottom.
Trail trace(const Objective& objective, const Survey& survey, Options options);

}  // namespace thalweg::plot
