#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include <thalweg/base/vector.hpp>
#include <thalweg/io/output_file.hpp>
#include <thalweg/pde/problem.hpp>

namespace thalweg::pde {

/// The unknowns as functions of the coordinates. Each is
///   base(x) + scale * envelope(x) * network(x),
/// where the base meets the built-in conditions, and the envelope is zero on their faces.
struct Solution {
  Problem frame;                    ///< The unknowns, the domain, the constants and the built-in conditions.
  std::vector<std::size_t> widths;  ///< Of the network, as in `Shape`.
  Vector weights;
  Vector offsets;  ///< The base of each unknown that has no built-in condition.
  Vector scales;
};

/// Throws an Error if the parts do not fit together.
void validate(const Solution& solution);

/// A column for each unknown, given one for each coordinate. A point with a NaN gives NaN, and one outside
/// the domain throws an Error.
std::vector<Vector> evaluate(const Solution& solution, const std::vector<Vector>& coordinates);

/// ‖solution - reference‖ / ‖reference‖, over all the values that the reference gives.
double relative_error(const Solution& solution, const Samples& reference);

/// Writes CSV with a column for each coordinate and each unknown. The caller commits `out`.
void write_values(const Solution& solution, const std::vector<Vector>& coordinates, OutputFile& out);

}  // namespace thalweg::pde
