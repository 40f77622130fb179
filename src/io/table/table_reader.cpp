// A table is read on a guess made from its first rows. The same pass tallies every cell, and only if the
// tally overturns the guess is the file read again.
#include "io/table/table_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include <thalweg/io/table.hpp>
#include <thalweg/io/unicode.hpp>

#include "io/packet.hpp"
#include "io/table/libsvm.hpp"
#include "io/table/repeated_header.hpp"
#include "io/table/splitter.hpp"

namespace thalweg {
namespace tables {
namespace {

std::vector<ScannedColumn> every_column(const Layout& layout) {
  std::vector<ScannedColumn> columns(layout.names.size());
  for (std::size_t c = 0; c < columns.size(); ++c) columns[c].position = c;
  return columns;
}

std::vector<ScannedColumn> chosen_columns(const Layout& layout, const ColumnChoice& choice,
                                          const std::string& file) {
  const NameIndex index(layout.names);
  const auto position = [&](const std::string& name) {
    const std::optional<std::size_t> found = index.find(name);
    if (!found) refuse_name(layout.names, name, file);
    return *found;
  };
  std::vector<ScannedColumn> columns = every_column(layout);
  std::vector<bool> wanted(columns.size(), choice.only.empty());
  for (const std::string& name : choice.skip) wanted[position(name)] = false;
  for (const std::string& name : choice.needed) wanted[position(name)] = true;
  for (const std::string& name : choice.only) wanted[position(name)] = true;
  for (const std::string& name : choice.as_text) columns[position(name)].demand = Demand::text;
  for (const std::string& name : choice.as_numbers) columns[position(name)].demand = Demand::numbers;
  std::erase_if(columns, [&](const ScannedColumn& column) { return !wanted[column.position]; });
  return columns;
}

// The earlier ones may be none.
std::vector<Tally> joined(const std::vector<Tally>& earlier, std::vector<Tally> found) {
  for (std::size_t c = 0; c < earlier.size(); ++c) found[c].merge(earlier[c]);
  return found;
}

const TableOptions& validated(const TableOptions& options) {
  if (options.decimal_mark && options.decimal_mark != '.' && options.decimal_mark != ',') {
    throw Error("The decimal mark must be a point or a comma.");
  }
  if (options.separator && (is_digit(*options.separator) ||
                            std::string_view("\"\r.+-").find(*options.separator) != std::string_view::npos)) {
    throw Error(fmt::format("{} cannot separate cells.", cited({&*options.separator, 1})));
  }
  return options;
}

}  // namespace

TableReader::TableReader(const Source& head, const TableOptions& options, const ColumnChoice& choice,
                         bool in_batches)
    : layout_(find_layout(head, validated(options), choice)),
      conventions_(options, layout_.separator),
      in_batches_(in_batches) {
  if (layout_.format == TableFormat::libsvm) return;
  columns_ = chosen_columns(layout_, choice, head.name());
  const LastRow last = find_last_row(head, {layout_.begin, layout_.sample_end}, layout_.separator);
  const Range sample{layout_.begin, last.label == LastRow::Label::none ? last.bytes.end : last.bytes.begin};
  const std::vector<Tally> tallies = learn_from_every_column(
      head,
      plan_chunks(head, sample, layout_.first_line, layout_.separator, layout_.names.size(), one_process),
      one_process);
  for (ScannedColumn& column : columns_) {
    column.reading = conventions_.reading_of(tallies[column.position], column.demand);
  }
}

Table TableReader::read_all(const Source& source, const Ranks& ranks) {
  const Range all{layout_.begin, source.size()};
  if (!separator()) return read(source, all, layout_.first_line, ranks);
  const LastRow last = find_last_row(source, all, layout_.separator);
  const bool labelled = last.label != LastRow::Label::none;
  const auto read_with = [&](bool last_row) {
    totals_ = std::vector<Tally>();
    return read(source, {all.begin, last_row ? last.bytes.end : last.bytes.begin}, layout_.first_line, ranks);
  };
  Table table = read_with(!labelled);
  const bool summary = sums_up(last, numbers_in(last), table, ranks);
  if (summary != labelled) {
    table = {};
    table = read_with(!summary);
  }
  if (summary) {
    table.notes.emplace_back("The last row was skipped, as it holds the totals or means of those above it.");
  } else if (labelled) {
    table.notes.push_back(fmt::format(
        "The last row, {}, was kept, as its numbers do not sum up those above it.", cited(last.label_text)));
  }
  return table;
}

Table TableReader::read(const Source& source, Range rows, std::size_t first_line, const Ranks& ranks) {
  const std::vector<Chunk> chunks =
      plan_chunks(source, rows, first_line, separator(), layout_.names.size(), ranks);
  end_line_ = chunks.empty() ? first_line : chunks.back().line + chunks.back().lines;
  Table table = separator() ? read_cells(source, chunks, ranks) : read_libsvm(source, chunks, ranks);
  table.name_index = NameIndex(table.names);
  if (!in_batches_ || first_line == layout_.first_line) table.notes = layout_.notes;
  const std::vector<std::size_t> counts = gather_items(ranks, std::vector{table.rows});
  table.total_rows = std::reduce(counts.begin(), counts.end());
  table.first_row = std::reduce(counts.begin(), counts.begin() + ranks.index());
  return table;
}

Vector TableReader::numbers_in(const LastRow& row) const {
  Vector numbers;
  for (const ScannedColumn& column : columns_) {
    const Cell cell =
        column.position < row.cells.size() ? classify(row.cells[column.position], layout_.rules) : Cell{};
    const bool number = cell.kind == CellKind::number && column.reading.kind == CellKind::number;
    numbers.push_back(number ? cell.values[column.reading.convention] : not_a_number);
  }
  return numbers;
}

// Goes a few chunks at a time and keeps no values, so it costs little memory.
std::vector<Tally> TableReader::learn_from_every_column(const Source& source, std::span<const Chunk> chunks,
                                                        const Ranks& ranks) {
  constexpr std::size_t chunks_at_once = 32;
  const std::vector<ScannedColumn> columns = every_column(layout_);
  std::vector<Tally> tallies;
  for (std::size_t i = 0; i < chunks.size(); i += chunks_at_once) {
    Table scratch;
    const auto some = chunks.subspan(i, std::min(chunks_at_once, chunks.size() - i));
    tallies = joined(tallies, scan({source, layout_, some, columns, one_process}, scratch));
  }
  tallies.resize(columns.size());
  merge_over_ranks(tallies, ranks);
  for (const Tally& tally : tallies) conventions_.learn_from(tally);
  return tallies;
}

Table TableReader::read_cells(const Source& source, std::span<const Chunk> chunks, const Ranks& ranks) {
  Table table{.file = source.name(), .names = layout_.names};
  const ScanRequest request{source, layout_, chunks, columns_, ranks, in_batches_};
  const std::vector<Tally> earlier = std::move(totals_);
  totals_ = joined(earlier, scan(request, table));
  for (const Tally& tally : totals_) conventions_.learn_from(tally);
  bool open = false;
  for (std::size_t c = 0; c < columns_.size(); ++c)
    open = open || conventions_.leave_open(totals_[c], columns_[c].demand);
  if (open && columns_.size() < layout_.names.size()) learn_from_every_column(source, chunks, ranks);
  if (revise_readings(earlier, source.name())) scan(request, table);

  for (std::size_t c = 0; c < columns_.size(); ++c) {
    Column& column = table.columns[c];
    const Reading reading = columns_[c].reading;
    column.name = layout_.names[columns_[c].position];
    column.position = columns_[c].position + 1;
    column.kind = reading.kind == CellKind::text   ? ColumnKind::text
                  : reading.kind == CellKind::date ? ColumnKind::date
                                                   : ColumnKind::number;
    column.gaps = totals_[c].gaps - (earlier.empty() ? 0 : earlier[c].gaps);
    column.fault = conventions_.fault_of(totals_[c], columns_[c].demand, column.name,
                                         {.file = table.file, .column = column.position});
    column.note = conventions_.note_on(totals_[c], columns_[c].demand, column.name);
    column.percentages = column.kind == ColumnKind::number && holds_percentages(totals_[c]);
    column.unnamed = layout_.unnamed[columns_[c].position];
  }
  refuse_header_among_texts(layout_, table);
  table.spelling = conventions_.spelling();
  table.spelling.missing = layout_.rules.gap_texts;
  return table;
}

// Returns whether any values change.
bool TableReader::revise_readings(const std::vector<Tally>& earlier, const std::string& file) {
  constexpr std::array<std::array<std::string_view, 2>, 2> settling_options = {
      {{"--decimal point", "--decimal comma"}, {"--day-first", "--month-first"}}};
  bool changed = false;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const Reading reading = conventions_.reading_of(totals_[c], columns_[c].demand);
    if (!earlier.empty() && reading.kind != CellKind::text &&
        reading.convention != columns_[c].reading.convention) {
      const Sighting& handed_out = earlier[c].of(reading.kind)[both_unlike];
      if (handed_out.count > 0) {
        throw Error(fmt::format("{} was read one way before a later row showed the other. Give {}.",
                                cited(handed_out.text),
                                settling_options[reading.kind == CellKind::date ? 1 : 0][reading.convention]),
                    {.file = file, .line = handed_out.line, .column = columns_[c].position + 1});
      }
    }
    changed = changed || changes_values(totals_[c], columns_[c].reading, reading);
    columns_[c].reading = reading;
  }
  return changed;
}

}  // namespace tables

Table read_table(const std::string& path, const TableOptions& options, const ColumnChoice& choice,
                 const Ranks& ranks) {
  if (path == "-" && ranks.count() > 1)
    throw Error("Several ranks cannot share standard input. Name a file.");
  const InputFile file(path, options.encoding);
  const tables::Source source(file);
  tables::TableReader reader(source, options, choice, false);
  const std::vector<std::size_t> sizes = gather_items(ranks, std::vector{file.size()});
  if (std::ranges::count(sizes, sizes[0]) != std::ssize(sizes)) {
    throw Error("The ranks see different files under this name.", {.file = path});
  }
  return reader.read_all(source, ranks);
}

}  // namespace thalweg
