#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/models/design.hpp>

// From the rows of a table to the numbers that a coding asks for.
namespace thalweg {

/// The place among `known` of each row's level. Throws an Error that names one that is not there.
Vector encode_levels(const Table& table, const Column& column, std::span<const std::string> known,
                     std::span<const std::size_t> rows, std::string_view noun);

/// Whether levels would leave most of a large dense matrix zero.
bool better_sparse(const Coding& coding, std::size_t rows);

enum class TableFate { kept, used_up };

/// Fills all but the target and the weights, for rising rows that have no gaps. A table that is used up
/// gives its memory to the result.
DesignRows encode_features(Table& table, const Coding& coding, std::span<const std::size_t> rows, bool sparse,
                           TableFate fate);

/// The same as dense rows, in blocks that stay in a core's cache, on all threads. `take` gets each block with
/// its range of `rows`.
void encode_in_blocks(const Table& table, const Coding& coding, std::span<const std::size_t> rows,
                      FunctionRef<void(const DesignRows&, Range)> take);

}  // namespace thalweg
