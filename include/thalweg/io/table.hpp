#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/error.hpp>
#include <thalweg/base/matrix.hpp>
#include <thalweg/base/ranks.hpp>
#include <thalweg/io/column_block.hpp>

namespace thalweg {

enum class TableFormat { csv, libsvm };
enum class DateOrder { day_first, month_first, year_first };

/// How a table spells its cells, as far as it or its options say.
struct Spelling {
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::vector<std::string> missing;
};

/// How a table is written. Whatever is left unset is found from the file.
struct TableOptions {
  std::optional<TableFormat> format;
  std::optional<char> separator;  ///< A space stands for any run of spaces and tabs.
  std::optional<bool> header;
  std::optional<char> decimal_mark;  ///< A point or a comma.
  std::optional<DateOrder> date_order;
  std::string encoding;        ///< A name that iconv knows; UTF-8 if empty.
  std::size_t skip_lines = 0;  ///< Lines above the table.
  std::vector<std::string>
      missing;           ///< Texts that mark a gap, beside the usual ones. Numbers match by value.
  Spelling in_training;  ///< That of a model's own table. It settles what this one leaves open.
};

/// Which columns to read, and as what. A name that the table lacks is an error.
struct ColumnChoice {
  std::vector<std::string> only;  ///< Every column if empty.
  std::vector<std::string> skip;
  std::vector<std::string> needed;      ///< Must be there, whatever they hold.
  std::vector<std::string> as_text;     ///< Levels, even if they look like numbers.
  std::vector<std::string> as_numbers;  ///< Numbers or dates: any text in them is a fault.
};

enum class ColumnKind { number, date, text };

struct Column {
  std::string name;          ///< "1", "2", ... where the file gives none.
  std::size_t position = 0;  ///< In the file, from 1.
  ColumnKind kind = ColumnKind::number;
  Span values;                      ///< Numbers, days since 1970, or indices into `levels`. NaN is a gap.
  std::vector<std::string> levels;  ///< In the order of their first rows.
  std::size_t gaps = 0;             ///< Over all ranks.
  /// Why `values` cannot be trusted, such as text among numbers. It is thrown when the column is used.
  std::optional<Error> fault;
  std::string note;          ///< A sentence for whoever uses the column, if its kind may come as a surprise.
  bool unnamed = false;      ///< The file has a header, which leaves this column blank.
  bool percentages = false;  ///< Its cells have a % sign, and `values` are shares.
};

/// A list of names, to look names up in.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(std::span<const std::string> names);

  /// The place of that name, or else of the only one that differs from it just in letter case.
  std::optional<std::size_t> find(std::string_view name) const;

 private:
  struct Entry {
    std::string folded;
    std::string name;
    std::size_t place = 0;
  };
  std::vector<Entry> entries_;  ///< Sorted by `folded`.
};

/// A table in memory. With several ranks each holds its own rows, and all agree on the rest.
struct Table {
  std::string file;
  std::size_t rows = 0;
  std::size_t total_rows = 0;      ///< Over all ranks.
  std::size_t first_row = 0;       ///< Rows held by the ranks before this one.
  std::vector<Column> columns;     ///< The chosen ones, in the file's order. LIBSVM has one, `label`.
  std::vector<std::string> names;  ///< Of every column in the file.
  NameIndex name_index;            ///< Of `names`.
  std::vector<std::size_t> lines;  ///< The line on which each row starts.
  std::vector<std::string> notes;  ///< Sentences on what was skipped or assumed.
  Spelling spelling;
  ColumnBlock block;  ///< Owns the columns' values.

  std::optional<SparseMatrix> sparse;        ///< The features of a LIBSVM file.
  std::vector<std::int32_t> sparse_indices;  ///< The file's index for each column of `sparse`, rising.

  /// Null if there is none.
  const Column* find(std::string_view name) const;
  /// The same, but throws an Error with a suggestion if there is none, and throws the column's fault.
  const Column& column(std::string_view name) const;
  /// The values of a column of numbers or dates. Throws an Error if it holds text.
  ConstSpan numbers(std::string_view name) const;
  Place place(std::size_t row, const Column& column) const;
};

/// Reads a file, or standard input for `-`, by the rules of docs/tables.md. Each rank reads its own range
/// of bytes.
Table read_table(const std::string& path, const TableOptions& options = {}, const ColumnChoice& choice = {},
                 const Ranks& ranks = one_process);

/// Goes through a table of any length in batches of a few megabytes. A row of empty cells is kept, so
/// that answers can line up with the input.
class TableStream {
 public:
  explicit TableStream(const std::string& path, const TableOptions& options = {},
                       const ColumnChoice& choice = {});
  ~TableStream();

  /// Nothing at the end. Each batch numbers its own levels.
  std::optional<Table> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// This rank's rows that have no gap in any of the columns.
std::vector<std::size_t> gapless_rows(const Table& table, std::span<const Column* const> columns);

/// The same, with an account of the rest.
struct RowFilter {
  std::vector<std::size_t> kept;  ///< Of this rank.
  std::size_t dropped = 0;        ///< Over all ranks.
  std::string note;               ///< Which columns cost how many rows; empty if none did.
};

/// Throws an Error if the table has no rows, or over half would be lost.
RowFilter rows_without_gaps(const Table& table, std::span<const Column* const> columns,
                            const Ranks& ranks = one_process);

/// Columns of numbers or dates, without the rows that have a gap in any of them.
struct CompleteRows {
  std::vector<Vector> columns;  ///< In the order asked for.
  std::vector<std::size_t> lines;
  std::size_t dropped = 0;
  std::string note;  ///< Which columns cost how many rows; empty if none did.
};

/// Throws an Error if no rows are left, or over half are lost.
CompleteRows complete_rows(const Table& table, std::span<const std::string> names);

}  // namespace thalweg
