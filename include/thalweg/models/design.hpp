#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/base/ranks.hpp>
#include <thalweg/io/table.hpp>

namespace thalweg {

/// A column of a table as a model sees it.
struct Feature {
  std::string name;
  ColumnKind kind = ColumnKind::number;
  std::vector<std::string> levels;  ///< Of text, sorted. Each but a baseline has a column of 0 and 1.
  bool has_baseline = true;         ///< The first level is the one that the others are measured against.
  std::optional<double>
      largest_share;  ///< Of percentages, in size. It shows up later ones that lack their sign.

  std::size_t first_coded_level() const { return has_baseline ? 1 : 0; }
  std::size_t width() const { return kind == ColumnKind::text ? levels.size() - first_coded_level() : 1; }
};

/// How the rows of a table become rows of numbers. A saved model keeps it.
struct Coding {
  std::vector<Feature> features;
  std::vector<std::int32_t> sparse_indices;  ///< In place of `features`, for LIBSVM.
  std::string target;
  std::vector<std::string> classes;  ///< Sorted; empty where the target is a quantity.
  Spelling spelling;                 ///< Of the table that it was made from.

  std::size_t width() const;
  /// For each column of the matrix: `column`, or `column=level`.
  std::vector<std::string> names() const;
};

/// Rows of numbers, ready for a model. They are dense or sparse, never both.
struct DesignRows {
  MatrixView<const double> dense;  ///< Column-major.
  std::optional<SparseMatrix> sparse;
  Vector target;                   ///< A quantity, or an index into the classes.
  Vector weights;                  ///< Empty if all are equal.
  std::vector<std::size_t> lines;  ///< Where each row is in its file.
  ColumnBlock block;               ///< Owns `dense`.

  std::size_t size() const { return lines.size(); }
};

enum class TargetKind {
  automatic,  ///< Classes if it is text or has two values, else a quantity.
  quantity,
  classes,
};

struct DesignOptions {
  std::string target;                    ///< LIBSVM needs none.
  std::vector<std::string> features;     ///< If empty, every other column that is of use.
  std::vector<std::string> drop;         ///< Columns to leave out.
  std::vector<std::string> categorical;  ///< Columns whose numbers are levels; may name the target.
  std::string weights;                   ///< A column of row weights.
  double validation_share = 0;           ///< Of the rows, to hold out at random.
  std::string validation_table;          ///< Or a file of rows to validate on.
  TableOptions table;
  /// That of a saved model, to go on training it. It settles the target, the features and their levels.
  std::optional<Coding> coding;
  TargetKind target_kind = TargetKind::automatic;
  bool dense_only = false;  ///< For a model that cannot take sparse rows.
  bool intercept = true;    ///< Without one, the first text column has no baseline.
  std::uint64_t seed = 0;
};

struct LeftOutColumn {
  std::string name;
  std::string reason;
};

/// What became of a table's rows and columns. Counts are over all ranks.
struct TableUse {
  std::size_t rows_used = 0;  ///< For training.
  std::size_t rows_held_out = 0;
  std::size_t rows_dropped = 0;
  std::vector<LeftOutColumn> columns_left_out;
  std::vector<std::string> notes;  ///< Sentences for the report.
};

struct TableDesign {
  std::string file;
  Coding coding;
  DesignRows training;
  std::optional<DesignRows> validation;
  TableUse use;
};

/// Reads a table and turns it into numbers by the rules of docs/tables.md, without holding them twice.
TableDesign read_design(const std::string& path, const DesignOptions& options,
                        const Ranks& ranks = one_process);

}  // namespace thalweg
