#pragma once
#include <thalweg/base/matrix.hpp>
#include <thalweg/base/parallel.hpp>

#include "io/matrix_market/entries.hpp"

// From entries in any order to the rows that this rank holds.
namespace thalweg::matrix_market {

/// Sends each entry to the rank that holds its row.
void deliver(Batches& batches, std::size_t rows, const Ranks& ranks);

/// Every entry must lie in `rows`, which become rows 0, 1, ...
SparseMatrix sparse_rows(Batches batches, Range rows, std::size_t columns);
/// The same, where no entry is repeated.
Matrix dense_rows(const Batches& batches, Range rows, std::size_t columns);

}  // namespace thalweg::matrix_market
