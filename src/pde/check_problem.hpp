#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <thalweg/base/error.hpp>
#include <thalweg/pde/problem.hpp>

namespace thalweg::pde {

/// Throws an Error for a bad or repeated name, an empty range, or a count past its limit.
void check_frame(const Problem& problem);

/// Throws an Error for those, for any mistake in a statement or the data, and for what is left out.
void check_problem(const Problem& problem);

/// Throws an Error unless there is a column for each coordinate, all of one length and within the domain.
void check_points(const Problem& problem, const std::vector<Vector>& coordinates);

/// The same for samples, and for their values.
void check_samples(const Problem& problem, const Samples& samples);

std::vector<std::string> names_of(std::span<const Constant> constants);
Vector values_of(std::span<const Constant> constants);

Error outside_error(const Coordinate& range, double value, Place place = {});

/// The same error, in a line of a file.
Error placed(const Error& error, const std::string& file, std::size_t line);

}  // namespace thalweg::pde
