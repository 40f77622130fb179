#include "io/table/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "io/scan_number.hpp"

namespace thalweg::tables {
namespace {

// A digit never follows a whole run of digits, so as a decimal mark it never matches.
char mark_to_scan_with(const Lane& lane) { return lane.known == both_alike ? '0' : lane.decimal_mark; }

[[gnu::always_inline]] inline bool read_plain_number(Splitter& splitter, Lane& lane, std::size_t row) {
  splitter.skip_padding();
  const char mark = mark_to_scan_with(lane);
  const char* begin = splitter.position();
  const char* stop = scan_number(begin, splitter.end(), lane.values[row], mark);
  const char* cell_end = stop;
  if (!stop && *begin == '"') {
    stop = scan_number(++begin, splitter.end(), lane.values[row], mark);
    if (!stop || *stop != '"') return false;
    cell_end = stop + 1;
  }
  if (!stop || lane.could_learn_from({begin, stop}, false) || !splitter.accept(cell_end)) return false;
  ++lane.plain_numbers;
  return true;
}

}  // namespace

Scanner::Scanner(const ScanRequest& request, Table& table, std::size_t first_row)
    : request_(request),
      tallies_(request.columns.size()),
      lanes_(request.layout.names.size()),
      lines_(table.lines.data()),
      rows_{first_row, first_row} {
  // A marker such as -999 reads as a number, so then every cell must be examined.
  const bool numbers_mark_gaps = !request.layout.rules.gap_numbers.empty();
  for (std::size_t c = 0; c < request.columns.size(); ++c) {
    const Reading reading = request.columns[c].reading;
    if (reading.kind == CellKind::text) texts_.resize(c + 1);
    const char mark = ".,"[reading.convention];
    const bool direct =
        reading.kind == CellKind::number && mark != request.layout.separator && !numbers_mark_gaps;
    lanes_[request.columns[c].position] = {.values = table.block.column(c).data(),
                                           .column = static_cast<std::uint32_t>(c),
                                           .decimal_mark = direct ? mark : '\0',
                                           .is_text = reading.kind == CellKind::text};
  }
}

void Scanner::read(std::span<const Chunk> chunks) {
  std::string buffer;
  // A block is small enough for a core's first cache, but has enough rows to repay the turn to each column.
  const std::size_t block_bytes = std::max<std::size_t>(12 << 10, 512 * lanes_.size());
  PlainRows plain(request_.layout.separator, lanes_.size());
  for (const Chunk& chunk : chunks) {
    Splitter splitter(request_.source.lines(chunk.bytes, buffer), request_.layout.separator, chunk.line);
    // Where most numbers are too long for the vector code, to find the cells first gains nothing.
    const bool short_cells =
        chunk.bytes.size() <= (PlainRows::longest_number + 1) * lanes_.size() * (chunk.lines + 1);
    while (!splitter.done()) {
      const std::string_view rest(splitter.position(), splitter.end());
      const std::string_view block = rest.substr(0, next_line(rest, std::min(block_bytes, rest.size())));
      if (short_cells && read_plain_rows(plain, block, splitter)) continue;
      while (splitter.position() < block.data() + block.size()) {
        lines_[rows_.end] = splitter.line();
        if (is_digit(*splitter.position()) || !pass_empty_row(splitter)) read_row(splitter);
      }
    }
  }
  for (const ScannedColumn& column : request_.columns) complete_tally(lanes_[column.position], column.demand);
}

bool Scanner::read_plain_rows(PlainRows& plain, std::string_view lines, Splitter& splitter) {
  const std::size_t first = rows_.end, count = plain.cut(lines);
  if (count == 0) return false;
  std::iota(lines_ + first, lines_ + first + count, splitter.line());
  for (std::size_t c = 0; c < lanes_.size(); ++c) {
    // The few rows of a wide table are too short a run for the processor's own prefetching.
    const double* soon = lanes_[std::min(c + 4, lanes_.size() - 1)].values;
    for (std::size_t i = 0; soon && i < std::min<std::size_t>(count + 7, 32); i += 8)
      __builtin_prefetch(soon + first + i, 1);
    if (lanes_[c].values) read_plain_column(plain, plain.cells(c), lanes_[c]);
  }
  rows_.end += count;
  splitter.pass_lines(lines.size(), count);
  return true;
}

void Scanner::read_plain_column(PlainRows& plain, const PlainRows::Cells& cells, Lane& lane) {
  const std::size_t first = rows_.end;
  double* values = lane.values + first;
  if (lane.is_text) {
    Texts& texts = texts_[lane.column];
    for (std::size_t i = 0; i < cells.rows; ++i) values[i] = level_of(cells[i], texts, lane, first + i);
  } else if (lane.decimal_mark == 0) {
    for (std::size_t i = 0; i < cells.rows; ++i) examine(cells[i], lane, first + i);
  } else {
    const std::span<const std::uint32_t> left = plain.read_numbers(cells, lane, values);
    lane.plain_numbers += cells.rows - left.size();
    for (const std::size_t i : left) {
      const std::string_view text = cells[i];
      const char mark = mark_to_scan_with(lane);
      const char* stop = text.size() > PlainRows::longest_number
                             ? scan_any_number(text.data(), plain.end(), values[i], mark)
                             : scan_number(text.data(), plain.end(), values[i], mark);
      if (stop == text.data() + text.size() && !lane.could_learn_from(text, false)) {
        ++lane.plain_numbers;
      } else {
        examine(text, lane, first + i);
      }
    }
  }
}

bool Scanner::pass_empty_row(Splitter& splitter) {
  const std::size_t cells = splitter.skip_empty_row();
  if (request_.keep_empty_rows && cells >= std::max<std::size_t>(request_.layout.fewest_cells, 1)) end_row(0);
  return cells > 0;
}

void Scanner::read_row(Splitter& splitter) {
  const std::size_t row = rows_.end;
  std::size_t cells = 0;
  for (Lane& lane : lanes_) {
    ++cells;
    // A row writes to more places than the processor's own prefetching follows.
    if (lane.values) __builtin_prefetch(lane.values + row + 16, 1);
    if (lane.decimal_mark == 0 || !read_plain_number(splitter, lane, row)) {
      const std::string_view text = next_cell(splitter, cells);
      if (lane.is_text) {
        lane.values[row] = level_of(text, texts_[lane.column], lane, row);
      } else if (lane.values) {
        examine(text, lane, row);
      }
    }
    if (splitter.row_ended()) break;
  }
  bool surplus = false;
  for (; !splitter.row_ended(); ++cells) surplus = !next_cell(splitter, cells + 1).empty() || surplus;
  if (surplus || cells < request_.layout.fewest_cells) refuse_width(cells);
  end_row(cells);
}

void Scanner::end_row(std::size_t cells) {
  for (const Lane& lane : std::span(lanes_).subspan(std::min(cells, lanes_.size()))) {
    if (!lane.values) continue;
    lane.values[rows_.end] = not_a_number;
    ++tallies_[lane.column].gaps;
  }
  ++rows_.end;
}

std::string_view Scanner::next_cell(Splitter& splitter, std::size_t position) const {
  const std::size_t line = splitter.line();
  const std::string_view text = splitter.cell();
  if (splitter.fault() == Splitter::Fault::none) return text;
  throw Error(
      splitter.fault() == Splitter::Fault::unclosed_quote
          ? "The quote that opens this cell is never closed."
          : "This quoted cell goes on after its closing quote. Close it, or double each quote inside it.",
      {.file = request_.source.name(), .line = line, .column = position});
}

[[gnu::always_inline]] inline double Scanner::level_of(std::string_view text, Texts& texts, const Lane& lane,
                                                       std::size_t row) {
  const std::size_t level = texts.levels.index_of(text);
  if (level == texts.uses.size()) [[unlikely]] {
    check_encoding(text, lane, row);
    texts.uses.push_back({0, lines_[row]});
  }
  ++texts.uses[level].count;
  return static_cast<std::uint32_t>(level);
}

void Scanner::examine(std::string_view text, Lane& lane, std::size_t row) {
  Tally& tally = tallies_[lane.column];
  const Cell cell = classify(text, request_.layout.rules);
  if (cell.kind == CellKind::text) check_encoding(text, lane, row);
  tally.add(cell, text, lines_[row]);
  const double value = cell.values[request_.columns[lane.column].reading.convention];
  // Whether -999.000 marks a gap depends on the decimal mark.
  const bool gap = cell.kind == CellKind::number && request_.layout.rules.is_gap_number(value);
  tally.gaps += gap ? 1 : 0;
  lane.values[row] = gap ? not_a_number : value;
  if (lane.decimal_mark != 0) learn_mark(lane);
}

void Scanner::learn_mark(Lane& lane) {
  const Fits& fits = tallies_[lane.column].numbers;
  const Fit sure = lane.decimal_mark == '.' ? first_only : second_only;
  if (lane.known == sure || (fits[sure].count == 0 && fits[both_unlike].count == 0)) return;
  count_plain_numbers(lane);
  lane.known = fits[sure].count > 0 ? sure : both_unlike;
}

void Scanner::count_plain_numbers(Lane& lane) {
  // Their lines are not known, so they must never be the example.
  tallies_[lane.column].numbers[lane.known].add("a number", SIZE_MAX, lane.plain_numbers);
  lane.plain_numbers = 0;
}

// A text is classified once, however many rows hold it.
void Scanner::complete_tally(Lane& lane, Demand demand) {
  count_plain_numbers(lane);
  if (!lane.is_text) return;
  Texts& texts = texts_[lane.column];
  for (std::size_t level = 0; level < texts.uses.size(); ++level) {
    const std::string_view text = texts.levels[level];
    if (demand == Demand::text && !is_gap(text, request_.layout.rules)) continue;
    tallies_[lane.column].add(classify(text, request_.layout.rules), text, texts.uses[level].line,
                              texts.uses[level].count);
  }
  texts.uses = {};
}

void Scanner::check_encoding(std::string_view text, const Lane& lane, std::size_t row) const {
  if (valid_utf8_prefix(text) == text.size()) return;
  const std::size_t position = request_.columns[lane.column].position + 1;
  refuse_encoding({.file = request_.source.name(), .line = lines_[row], .column = position});
}

void Scanner::refuse_width(std::size_t cells) const {
  const std::size_t width = request_.layout.fewest_cells;
  throw Error(
      fmt::format("This row has {}, but the table has {}. {}", counted(cells, "cell"),
                  counted(width, "column"),
                  cells > width ? "Put quotes around a cell that holds the separator, or give --separator."
                                : "Fill it up with empty cells, or remove it."),
      {.file = request_.source.name(), .line = lines_[rows_.end]});
}

}  // namespace thalweg::tables
