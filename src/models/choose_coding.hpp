#pragma once
#include <cstddef>
#include <span>
#include <vector>

#include <thalweg/models/design.hpp>

// The rules by which the columns of a table become a model's features and target.
namespace thalweg {

/// What to read of the table.
ColumnChoice columns_for(const DesignOptions& options);

/// Throws an Error that lists the columns, if the options name none.
const Column& target_column(const Table& table, const DesignOptions& options);

/// The features, as yet without their levels. The columns that are of no use go into `use`.
Coding choose_features(const Table& table, const DesignOptions& options, const Ranks& ranks, TableUse& use);

/// Gives the features the levels that these rows hold.
void choose_levels(const Table& table, std::span<const std::size_t> rows, const DesignOptions& options,
                   const Ranks& ranks, Coding& coding, TableUse& use);

/// Settles whether the target is a quantity or classes, and if classes, makes its column one of levels.
void choose_classes(Table& table, std::span<const std::size_t> rows, const DesignOptions& options,
                    const Ranks& ranks, Coding& coding, TableUse& use);

inline constexpr std::size_t most_classes = 1000;

/// The target's column, to be changed.
Column& writable(Table& table, const Column& column);

}  // namespace thalweg
