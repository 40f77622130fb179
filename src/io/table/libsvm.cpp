#include "io/table/libsvm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include <thalweg/io/unicode.hpp>

#include "io/packet.hpp"
#include "io/scan_number.hpp"
#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

/// Reads lines of the form `label index:value ... # comment`.
class LineReader {
 public:
  LineReader(std::string_view text, std::size_t line, const std::string& file)
      : at_(text.data()), end_(at_ + text.size()), line_(line), file_(file) {}

  std::size_t line() const { return line_; }
  /// Whether it stands at digits and a colon, where the index is past the limit.
  bool at_huge_index() const {
    std::int32_t index = 0;
    const auto [colon, error] = std::from_chars(at_, end_, index);
    return error == std::errc::result_out_of_range && *colon == ':';
  }

  /// Goes to the next line that has a label, and reads it.
  bool next_row(double& label) {
    while (at_ != end_ && !find_word()) pass_line();
    if (at_ == end_) return false;
    const char* stop = scan_number(at_, end_, label);
    if (!stop || !ends_word(*stop)) refuse("a label: a LIBSVM line starts with one finite number");
    at_ = stop;
    return true;
  }

  bool next_entry(std::int32_t& index, double& value) {
    while (find_word()) {
      const auto [colon, error] = std::from_chars(at_, end_, index);
      if (error == std::errc() && index >= 0 && *colon == ':') {
        const char* stop = scan_number(colon + 1, end_, value);
        if (!stop || !ends_word(*stop)) refuse("index:value with a finite value");
        at_ = stop;
        return true;
      }
      if (!std::string_view(at_, end_).starts_with("qid:"))
        refuse("index:value with an index from 0 to 2147483647");
      at_ = std::find_if(at_, end_, ends_word);
    }
    return false;
  }

 private:
  static bool ends_word(char letter) { return is_blank(letter) || is_line_end(letter) || letter == '#'; }

  bool find_word() {
    while (is_blank(*at_)) ++at_;
    return !ends_word(*at_);
  }

  void pass_line() {
    at_ += next_line({at_, end_});
    ++line_;
  }

  [[noreturn]] void refuse(std::string_view what) const {
    throw Error(fmt::format("{} is not {}.", cited({at_, std::find_if(at_, end_, ends_word)}), what),
                {.file = file_, .line = line_});
  }

  const char* at_;
  const char* end_;
  std::size_t line_;
  const std::string& file_;
};

/// The rows and entries that a run of chunks has room for, and then those that it filled.
struct Part {
  Range rows;
  Range entries;
  std::int32_t least_index = 1;
  std::int32_t greatest_index = 0;
};

std::vector<Part> make_room(const Source& source, const std::vector<std::span<const Chunk>>& runs) {
  std::vector<Part> parts(runs.size());
  parallel_for_in_file_order(runs.size(), [&](std::size_t i) {
    std::string buffer;
    for (const Chunk& chunk : runs[i]) {
      parts[i].rows.end += chunk.lines;
      parts[i].entries.end += count_letter(source.bytes(chunk.bytes, buffer), ':');
    }
  });
  for (std::size_t i = 1; i < parts.size(); ++i) {
    parts[i].rows = {parts[i - 1].rows.end, parts[i - 1].rows.end + parts[i].rows.end};
    parts[i].entries = {parts[i - 1].entries.end, parts[i - 1].entries.end + parts[i].entries.end};
  }
  return parts;
}

void refuse_repeats(std::span<const std::int32_t> indices, const Place& place) {
  std::vector<std::int32_t> sorted(indices.begin(), indices.end());
  std::ranges::sort(sorted);
  const auto repeat = std::ranges::adjacent_find(sorted);
  if (repeat != sorted.end())
    throw Error(fmt::format("The index {} comes twice in this row.", *repeat), place);
}

Part read_run(const Source& source, std::span<const Chunk> run, Part part, Table& table) {
  SparseMatrix& matrix = *table.sparse;
  std::size_t row = part.rows.begin;
  std::size_t entry = part.entries.begin;
  std::string buffer;
  for (const Chunk& chunk : run) {
    LineReader reader(source.lines(chunk.bytes, buffer), chunk.line, source.name());
    for (double label = 0; reader.next_row(label); ++row) {
      const std::size_t first = entry;
      bool rising = true;
      double value = 0;
      for (std::int32_t index = 0; reader.next_entry(index, value); ++entry) {
        rising = rising && (entry == first || index > matrix.indices[entry - 1]);
        matrix.indices[entry] = index;
        matrix.values[entry] = value;
        part.least_index = std::min(part.least_index, index);
        part.greatest_index = std::max(part.greatest_index, index);
      }
      if (!rising) {
        refuse_repeats(std::span(matrix.indices).subspan(first, entry - first),
                       {source.name(), reader.line()});
      }
      table.block.column(0)[row] = label;
      table.lines[row] = reader.line();
      matrix.starts[row + 1] = static_cast<std::int64_t>(entry);
    }
  }
  part.rows.end = row;
  part.entries.end = entry;
  return part;
}

// Comments and blank lines leave some of the room unused.
void close_up(std::span<const Part> parts, Table& table) {
  SparseMatrix& matrix = *table.sparse;
  const auto move = [](auto* values, Range from, std::size_t to) {
    if (from.begin != to) std::copy(values + from.begin, values + from.end, values + to);
  };
  std::size_t entries = 0;
  for (const Part& part : parts) {
    for (std::size_t row = part.rows.begin; row < part.rows.end; ++row) {
      matrix.starts[row + 1] -= static_cast<std::int64_t>(part.entries.begin - entries);
    }
    move(matrix.starts.data() + 1, part.rows, table.rows);
    move(table.lines.data(), part.rows, table.rows);
    move(table.block.column(0).data(), part.rows, table.rows);
    move(matrix.indices.data(), part.entries, entries);
    move(matrix.values.data(), part.entries, entries);
    table.rows += part.rows.size();
    entries += part.entries.size();
  }
  matrix.rows = table.rows;
  matrix.starts.resize(table.rows + 1);
  matrix.indices.resize(entries);
  matrix.values.resize(entries);
  table.lines.resize(table.rows);
}

std::vector<std::int32_t> distinct(std::vector<std::int32_t> indices) {
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

// Every index up to the greatest gets a column, unless they are so thinly spread, as hashes are, that
// the columns would outnumber the entries.
void number_columns(const std::vector<Part>& own_parts, Table& table, const Ranks& ranks) {
  constexpr std::size_t spare_columns = 10'000;
  Part all;
  for (const Part& part : gather_items(ranks, own_parts)) {
    all.least_index = std::min(all.least_index, part.least_index);
    all.greatest_index = std::max(all.greatest_index, part.greatest_index);
    all.entries.end += part.entries.size();
  }
  std::vector<std::int32_t>& known = table.sparse_indices;
  if (static_cast<std::size_t>(all.greatest_index) <= all.entries.size() + spare_columns) {
    known.resize(static_cast<std::size_t>(all.greatest_index) + 1 - all.least_index);
    std::iota(known.begin(), known.end(), all.least_index);
    for (std::int32_t& index : table.sparse->indices) index -= all.least_index;
  } else {
    known = distinct(gather_items(ranks, distinct(table.sparse->indices)));
    for (std::int32_t& index : table.sparse->indices) {
      index = static_cast<std::int32_t>(std::ranges::lower_bound(known, index) - known.begin());
    }
  }
  table.sparse->columns = known.size();
}

}  // namespace

bool looks_like_libsvm(std::string_view text) {
  constexpr std::size_t entries_that_convince = 50;
  const std::string no_file;
  LineReader reader(text, 1, no_file);
  std::size_t entries = 0;
  bool labelled = false;
  try {
    double value = 0;
    while (entries < entries_that_convince && reader.next_row(value)) {
      labelled = true;
      for (std::int32_t index = 0; reader.next_entry(index, value);) ++entries;
    }
  } catch (const Error&) {
    // After a good start, it is a LIBSVM file with a fault that the reader should name.
    return (entries > 1 && reader.line() > 1) || (labelled && reader.at_huge_index());
  }
  return entries > 0;
}

Table read_libsvm(const Source& source, std::span<const Chunk> chunks, const Ranks& ranks) {
  const std::vector<std::span<const Chunk>> runs = share_out(chunks);
  std::vector<Part> parts = make_room(source, runs);
  const Part last = parts.empty() ? Part{} : parts.back();
  Table table{.file = source.name(),
              .names = {"label"},
              .block = ColumnBlock(last.rows.end, 1),
              .sparse = SparseMatrix{}};
  table.lines.resize(last.rows.end);
  table.sparse->starts.resize(last.rows.end + 1);
  table.sparse->indices.resize(last.entries.end);
  table.sparse->values.resize(last.entries.end);
  parallel_for_in_file_order(runs.size(),
                             [&](std::size_t i) { parts[i] = read_run(source, runs[i], parts[i], table); });
  close_up(parts, table);
  number_columns(parts, table, ranks);
  table.columns.push_back(
      {.name = "label", .position = 1, .values = table.block.column(0).first(table.rows)});
  return table;
}

}  // namespace thalweg::tables
