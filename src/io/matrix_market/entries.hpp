#pragma once
#include <cstdint>
#include <vector>

#include <thalweg/base/ranks.hpp>

#include "io/matrix_market/header.hpp"

namespace thalweg::matrix_market {

/// Indices count from 0.
struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// In the file's order, in pieces that can be worked on in parallel and freed one by one.
using Batches = std::vector<std::vector<Entry>>;

/// The entries on the lines that begin in this rank's range of bytes. Only the coordinate form has indices
/// yet.
Batches parse_entries(const InputFile& file, const Header& header, const Ranks& ranks);

}  // namespace thalweg::matrix_market
