#pragma once
#include <span>
#include <string>

#include "io/table/layout.hpp"
#include "io/table/sample.hpp"

// A header that comes again, as where two files were joined, looks like data unless it breaks a column of
// numbers. These throw an Error that names its line.
namespace thalweg::tables {

/// For a sample whose first row was not taken for a header, as it recurs. `expected` holds the folded names
/// that the caller will ask for.
void refuse_header_in_sample(const Sample& sample, std::span<const std::string> expected,
                             const std::string& file);

/// Looks for a row in which two or more columns of text hold names of the header, and no column holds
/// anything else.
void refuse_header_among_texts(const Layout& layout, const Table& table);

}  // namespace thalweg::tables
