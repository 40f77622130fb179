// The input is a table. After `@@` may come letters that choose options.
#include <algorithm>
#include <cmath>

#include <thalweg/io/unicode.hpp>
#include <thalweg/models/design.hpp>

#include "fuzz.hpp"

namespace thalweg::fuzz {
namespace {

TableOptions options_of(std::string_view letters) {
  TableOptions options;
  for (const char letter : letters) {
    if (letter == 'H' || letter == 'h') options.header = letter == 'H';
    if (letter == 'D' || letter == 'd') options.decimal_mark = letter == 'D' ? ',' : '.';
    if (letter == 'O' || letter == 'o')
      options.date_order = letter == 'O' ? DateOrder::day_first : DateOrder::month_first;
    if (letter == 'E' || letter == 'e') options.encoding = letter == 'E' ? "UTF-16" : "CP1252";
    if (letter == 'M') options.missing = {"-1", "x"};
    if (letter == 'S') ++options.skip_lines;
    if (letter == ';' || letter == ',' || letter == ' ' || letter == '|') options.separator = letter;
  }
  return options;
}

// The reader guesses from the first 200 rows. Copies of the second line push the rest out of its sight.
std::string with_long_start(std::string_view text) {
  const std::size_t begin = text.find('\n') + 1;
  const std::string_view line = text.substr(begin, text.find('\n', begin) + 1 - begin).substr(0, 100);
  std::string longer(text.substr(0, begin));
  for (int copy = 0; copy < 210; ++copy) longer += line;
  return longer.append(text.substr(begin));
}

void check_column(const Column& column, std::size_t rows) {
  require(column.values.size() == rows, "a column has a value for each row");
  require(valid_utf8_prefix(column.name) == column.name.size(), "a name is UTF-8");
  if (column.fault) return;
  std::size_t gaps = 0;
  for (const double value : column.values) {
    gaps += std::isnan(value);
    require(!std::isinf(value), "no value is infinite");
    if (column.kind == ColumnKind::text && !std::isnan(value))
      require(value >= 0 && value < static_cast<double>(column.levels.size()), "a text has a level");
  }
  require(gaps == column.gaps, "the gaps are counted");
}

void check(const Table& table) {
  require(table.lines.size() == table.rows, "each row has a line");
  require(std::ranges::adjacent_find(table.lines, std::greater_equal()) == table.lines.end(), "lines rise");
  for (const Column& column : table.columns) check_column(column, table.rows);
}

void check_same_on_windows(const Table& table, std::string_view text, const TableOptions& options) {
  const std::optional<std::string> saved = saved_on_windows(text);
  if (!saved || !options.encoding.empty()) return;
  const MemoryFile file(*saved);
  const std::optional<Table> other = unless_refused([&] { return read_table(file.path(), options); });
  const auto alike = [](const Column& a, const Column& b) {
    return a.kind == b.kind && a.fault.has_value() == b.fault.has_value() &&
           (a.fault || same(a.values, b.values));
  };
  require(other && other->lines == table.lines && std::ranges::equal(table.columns, other->columns, alike),
          "line ends and a byte order mark change nothing");
}

void check_design(const TableDesign& design) {
  const MatrixView<const double> dense = design.training.dense;
  require(design.coding.names().size() == design.coding.width(), "each column of the design has a name");
  for (std::size_t column = 0; column < dense.columns; ++column) {
    for (std::size_t row = 0; row < dense.rows; ++row)
      require(std::isfinite(dense(row, column)), "the design is finite");
  }
}

}  // namespace

void try_input(std::string_view input) {
  const auto [given, letters] = split(input);
  const auto chosen = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  const std::string text = chosen('L') ? with_long_start(given) : std::string(given);
  const TableOptions options = options_of(letters);
  const MemoryFile file(text);
  if (chosen('B')) {
    TableStream stream(file.path(), options);
    while (const std::optional<Table> batch = stream.next()) check(*batch);
    return;
  }
  const Table table = read_table(file.path(), options);
  check(table);
  if (!chosen('F')) return check_same_on_windows(table, text, options);
  check_design(read_design(file.path(), {.target = table.names.back(), .table = options}));
}

}  // namespace thalweg::fuzz
