#pragma once
#include <cstddef>

#include <thalweg/base/vector.hpp>

// The two passes of CompactHistory over one block, whose rows are aligned and `history_block` long.
namespace thalweg {

inline constexpr std::size_t history_block = 256;

/// For each pair of rows (s, y) in turn, adds s·change, s·gradient, y·change and y·gradient to `sums`.
void add_inner_products(double* sums, const double* rows, std::size_t pairs, const double* change,
                        const double* gradient);

/// out <- factor * out + the weighted sum of the first `count` rows
void add_weighted_rows(Span out, double factor, const double* rows, std::size_t count, const double* weights);

}  // namespace thalweg
