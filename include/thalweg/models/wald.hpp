#pragma once
#include <optional>
#include <string>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// Wald statistics, laid out as the coefficients. An entry that does not apply is NaN.
struct Inference {
  Vector standard_errors;  ///< Like the others, empty where none is valid.
  Vector statistics;       ///< t or z.
  Vector p_values;         ///< Two-sided. Empty for an exact fit.
  Vector lower;            ///< The confidence interval.
  Vector upper;
  std::optional<double> degrees_of_freedom;  ///< Of Student's t; without them the distribution is normal.
  std::string note;                          ///< A sentence on what is missing, and why; or nothing.
};

/// Throws an Error unless the confidence is between 0 and 1.
Inference wald_inference(ConstSpan estimates, Vector standard_errors,
                         std::optional<double> degrees_of_freedom, double confidence = 0.95);

/// The chance of a statistic at least this far from zero. It keeps its digits far into the tail.
double two_sided_p_value(double statistic, std::optional<double> degrees_of_freedom);

}  // namespace thalweg
