#pragma once
#include <vector>

#include <thalweg/models/design.hpp>

// Which columns of a table are the features of a coding, and whether they still hold what they did.
namespace thalweg {

/// A column as a feature, but for its levels.
Feature feature_from(const Column& column, const Ranks& ranks);

/// What to read of a table that is to follow a coding.
ColumnChoice columns_for(const Coding& coding);

/// The options, with the spelling of the coding's own table to fall back on.
TableOptions options_for(const Coding& coding, TableOptions options);

/// The table's column for each feature. Throws an Error if one is missing or unfit.
std::vector<const Column*> feature_columns(const Table& table, const Coding& coding);

}  // namespace thalweg
