#pragma once
#include <thalweg/descent/run.hpp>
#include <thalweg/diagnosis/analysis.hpp>

#include "descent/rate_stepper.hpp"
#include "diagnosis/finding.hpp"
#include "diagnosis/spectrum.hpp"

namespace thalweg {

/// The curvature at a point, and what it means for the run's rate.
struct Measured {
  Spectrum spectrum;
  Analysis analysis;

  bool past_limit() const { return analysis.regime == Regime::diverging && analysis.curvature.rate_limit; }
  /// Whether there is a swing along the stiffest direction. One that has not begun does not grow.
  bool swings(const Sample& at) const {
    return dot(spectrum.vectors.row(spectrum.values.size() - 1), at.gradient) != 0;
  }
};

/// What is known of a run when its loop has ended.
struct Evidence {
  Sampler& sampler;
  const Options& options;  ///< With what the library chose filled in.
  const Run& run;
  const Sample& point;
  const RateStepper* rate_stepper = nullptr;  ///< For the rules that take a rate.
  bool rate_given = false;
  bool overflowed = false;
  bool hurried = false;              ///< The user wants it to end, and measuring would keep them waiting.
  std::optional<Finding> finding;    ///< The check of `point`, if it was made.
  std::optional<std::string> fault;  ///< Of the objective itself.

  bool at_minimum() const;
  Measured measure(const Sample& at) const;
};

}  // namespace thalweg
