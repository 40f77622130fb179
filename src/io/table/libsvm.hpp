#pragma once
#include <span>
#include <string>
#include <string_view>

#include <thalweg/io/table.hpp>

#include "io/table/chunks.hpp"

namespace thalweg::tables {

/// Whether the first lines are all a number and then index:value pairs.
bool looks_like_libsvm(std::string_view text);

/// Reads the chunks into the label column, the lines and the sparse matrix of a table.
Table read_libsvm(const Source& source, std::span<const Chunk> chunks, const Ranks& ranks);

}  // namespace thalweg::tables
