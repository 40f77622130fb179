#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <thalweg/base/ranks.hpp>
#include <thalweg/io/table.hpp>

namespace thalweg {

/// The levels that these rows hold on any rank, sorted: by value if all are numbers, else by code point.
std::vector<std::string> sorted_levels(const Column& column, std::span<const std::size_t> rows,
                                       const Ranks& ranks);

/// For each level of the column its place among `known`, or NaN.
Vector level_codes(const Column& column, std::span<const std::string> known);

/// The rising values that these rows hold on any rank. It stops looking once it has more than `most`.
Vector distinct_values(const Column& column, std::span<const std::size_t> rows, std::size_t most,
                       const Ranks& ranks);

/// Turns a column of numbers into one of these levels. A row with another value becomes a gap.
void turn_into_levels(Column& column, const Vector& rising_values);

}  // namespace thalweg
