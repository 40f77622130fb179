#include "io/table/scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

#include "io/packet.hpp"
#include "io/scan_number.hpp"
#include "io/table/levels.hpp"
#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

struct LevelUse {
  std::size_t count = 0;
  std::size_t line = 0;
};

/// What one thread gathers about a column.
struct Findings {
  Tally tally;
  Levels levels;
  std::vector<LevelUse> uses;
};

// A digit never follows a whole run of digits, so as a decimal mark it never matches.
constexpr char whole_numbers_only = '0';

// False for 1234 and 1.234; true for 0.234, 12.5 and whatever else is not sure to be like those.
bool shows_its_mark(std::string_view number, char mark) {
  if (number.starts_with('"')) number = number.substr(1, number.size() - 2);
  if (number.starts_with('-')) number.remove_prefix(1);
  const std::size_t size = number.size();
  const bool like_thousands = size >= 5 && size <= 7 && number[size - 4] == mark && number[0] > '0' &&
                              is_digit(number[size - 3]) && is_digit(number[size - 2]);
  return !like_thousands && number.find(mark) != std::string_view::npos;
}

/// The little that the hot loop needs of a column of the file.
struct Lane {
  double* values = nullptr;  ///< Null if the column is not read.
  char decimal_mark = 0;     ///< For reading plain numbers straight from the text; 0 if they cannot be.
  /// The most telling sort of number seen so far. A cell that could tell more is examined in full.
  Fit known = both_alike;
  std::size_t plain_numbers = 0;
  Reading reading;
  Findings* findings = nullptr;
};

/// Reads a run of chunks into consecutive rows.
class alignas(64) Scanner {
 public:
  Scanner(const ScanRequest& request, Table& table, std::size_t first_row)
      : request_(request),
        findings_(request.columns.size()),
        lanes_(request.layout.names.size()),
        lines_(table.lines.data()),
        rows_{first_row, first_row} {
    // A marker such as -999 reads as a number, so then every cell must be examined.
    const bool numbers_mark_gaps = !request.layout.rules.gap_numbers.empty();
    for (std::size_t c = 0; c < request.columns.size(); ++c) {
      const Reading reading = request.columns[c].reading;
      const char mark = ".,"[reading.convention];
      const bool direct =
          reading.kind == CellKind::number && mark != request.layout.separator && !numbers_mark_gaps;
      lanes_[request.columns[c].position] = {.values = table.block.column(c).data(),
                                             .decimal_mark = direct ? whole_numbers_only : '\0',
                                             .reading = reading,
                                             .findings = &findings_[c]};
    }
  }

  void read(std::span<const Chunk> chunks) {
    std::string buffer;
    for (const Chunk& chunk : chunks) {
      Splitter splitter(request_.source.lines(chunk.bytes, buffer), request_.layout.separator, chunk.line);
      while (!splitter.done()) {
        lines_[rows_.end] = splitter.line();
        if (is_digit(*splitter.position()) || !pass_empty_row(splitter)) read_row(splitter);
      }
    }
    for (const ScannedColumn& column : request_.columns)
      complete_tally(lanes_[column.position], column.demand);
  }

  Range rows() const { return rows_; }
  Findings& findings(std::size_t column) { return findings_[column]; }

 private:
  bool pass_empty_row(Splitter& splitter) {
    const std::size_t cells = splitter.skip_empty_row();
    if (request_.keep_empty_rows && cells >= std::max<std::size_t>(request_.layout.fewest_cells, 1))
      end_row(0);
    return cells > 0;
  }

  void read_row(Splitter& splitter) {
    const std::size_t row = rows_.end;
    std::size_t cells = 0;
    for (Lane& lane : lanes_) {
      ++cells;
      // A row writes to more places than the processor's own prefetching follows.
      if (lane.values) __builtin_prefetch(lane.values + row + 16, 1);
      if (lane.decimal_mark == 0 || !read_plain_number(splitter, lane, row)) read_cell(splitter, lane, cells);
      if (splitter.row_ended()) break;
    }
    bool surplus = false;
    for (; !splitter.row_ended(); ++cells) surplus = !next_cell(splitter, cells + 1).empty() || surplus;
    if (surplus || cells < request_.layout.fewest_cells) refuse_width(cells);
    end_row(cells);
  }

  void end_row(std::size_t cells) {
    for (std::size_t c = cells; c < lanes_.size(); ++c) {
      if (!lanes_[c].values) continue;
      lanes_[c].values[rows_.end] = not_a_number;
      ++lanes_[c].findings->tally.gaps;
    }
    ++rows_.end;
  }

  [[gnu::always_inline]] bool read_plain_number(Splitter& splitter, Lane& lane, std::size_t row) {
    splitter.skip_padding();
    const char* begin = splitter.position();
    const char* stop = scan_number(begin, splitter.end(), lane.values[row], lane.decimal_mark);
    if (!stop && *begin == '"') {
      stop = scan_number(begin + 1, splitter.end(), lane.values[row], lane.decimal_mark);
      stop = stop && *stop == '"' ? stop + 1 : nullptr;
    }
    if (!stop || (lane.known == both_unlike && shows_its_mark({begin, stop}, lane.decimal_mark)))
      return false;
    if (!splitter.accept(stop)) return false;
    ++lane.plain_numbers;
    return true;
  }

  [[gnu::noinline]] void read_cell(Splitter& splitter, Lane& lane, std::size_t position) {
    const std::string_view text = next_cell(splitter, position);
    if (!lane.values) return;
    Findings& findings = *lane.findings;
    const std::size_t line = lines_[rows_.end];
    if (lane.reading.kind == CellKind::text) {
      const std::size_t level = findings.levels.index_of(text);
      if (level == findings.uses.size()) {
        check_encoding(text, position);
        findings.uses.push_back({0, line});
      }
      ++findings.uses[level].count;
      lane.values[rows_.end] = static_cast<double>(level);
      return;
    }
    const Cell cell = classify(text, request_.layout.rules);
    if (cell.kind == CellKind::text) check_encoding(text, position);
    findings.tally.add(cell, text, line);
    const double value = cell.values[lane.reading.convention];
    // Whether -999.000 marks a gap depends on the decimal mark.
    const bool gap = cell.kind == CellKind::number && request_.layout.rules.is_gap_number(value);
    findings.tally.gaps += gap ? 1 : 0;
    lane.values[rows_.end] = gap ? not_a_number : value;
    if (lane.decimal_mark != 0 && lane.known != lane.reading.convention) learn_mark(lane);
  }

  void learn_mark(Lane& lane) const {
    const auto& fits = lane.findings->tally.of(CellKind::number);
    const auto sure = static_cast<Fit>(lane.reading.convention);
    if (fits[sure].count == 0 && fits[both_unlike].count == 0) return;
    count_plain_numbers(lane);
    lane.known = fits[sure].count > 0 ? sure : both_unlike;
    lane.decimal_mark = ".,"[lane.reading.convention];
  }

  std::string_view next_cell(Splitter& splitter, std::size_t position) const {
    const std::size_t line = splitter.line();
    const std::string_view text = splitter.cell();
    if (splitter.fault() == Splitter::Fault::none) return text;
    throw Error(
        splitter.fault() == Splitter::Fault::unclosed_quote
            ? "The quote that opens this cell is never closed."
            : "This quoted cell goes on after its closing quote. Close it, or double each quote inside it.",
        {.file = request_.source.name(), .line = line, .column = position});
  }

  void check_encoding(std::string_view text, std::size_t position) const {
    if (valid_utf8_prefix(text) == text.size()) return;
    refuse_encoding({.file = request_.source.name(), .line = lines_[rows_.end], .column = position});
  }

  [[noreturn]] void refuse_width(std::size_t cells) const {
    const std::size_t width = request_.layout.fewest_cells;
    throw Error(
        fmt::format("This row has {}, but the table has {}. {}", counted(cells, "cell"),
                    counted(width, "column"),
                    cells > width ? "Put quotes around a cell that holds the separator, or give --separator."
                                  : "Fill it up with empty cells, or remove it."),
        {.file = request_.source.name(), .line = lines_[rows_.end]});
  }

  void count_plain_numbers(Lane& lane) const {
    auto& fits = lane.findings->tally.values[static_cast<std::size_t>(CellKind::number)];
    // Their lines are not known, so they must never be the example.
    fits[lane.known].add("a number", SIZE_MAX, lane.plain_numbers);
    lane.plain_numbers = 0;
  }

  // A text is classified once, however many rows hold it.
  void complete_tally(Lane& lane, Demand demand) const {
    count_plain_numbers(lane);
    Findings& findings = *lane.findings;
    for (std::size_t level = 0; level < findings.uses.size(); ++level) {
      const std::string_view text = findings.levels[level];
      if (demand == Demand::text && !is_gap(text, request_.layout.rules)) continue;
      findings.tally.add(classify(text, request_.layout.rules), text, findings.uses[level].line,
                         findings.uses[level].count);
    }
    findings.uses = {};
  }

  const ScanRequest& request_;
  std::vector<Findings> findings_;
  std::vector<Lane> lanes_;
  std::size_t* lines_;
  Range rows_;
};

/// Numbers the levels of a whole column. Texts that differ only in how accents are stored are one level,
/// and so are `true` and `TRUE`.
class LevelMerger {
 public:
  double index_of(std::string_view text) {
    std::string level = composed(text);
    const std::size_t index = keys_.index_of(level_key(level));
    if (index == levels.size()) levels.push_back(std::move(level));
    return static_cast<double>(index);
  }

  std::vector<std::string> levels;

 private:
  Levels keys_;
};

void recode(Span values, const Vector& codes) {
  for (double& value : values) value = std::isnan(value) ? value : codes[static_cast<std::size_t>(value)];
}

// Moves the rows of all scanners together, over the room that empty lines left unused.
template <class T>
void close_up(T* values, const std::vector<Scanner>& scanners) {
  std::size_t end = 0;
  for (const Scanner& scanner : scanners) {
    const Range rows = scanner.rows();
    if (rows.begin != end) std::copy(values + rows.begin, values + rows.end, values + end);
    end += rows.size();
  }
}

Tally join_column(const ScanRequest& request, std::vector<Scanner>& scanners, std::size_t c, Table& table) {
  Tally tally;
  LevelMerger merger;
  const Span room = table.block.column(c);
  for (Scanner& scanner : scanners) {
    const Findings findings = std::move(scanner.findings(c));
    tally.merge(findings.tally);
    if (request.columns[c].reading.kind != CellKind::text) continue;
    Vector codes(findings.levels.size());
    for (std::size_t level = 0; level < codes.size(); ++level) {
      const std::string_view text = findings.levels[level];
      codes[level] = is_gap(text, request.layout.rules) ? not_a_number : merger.index_of(text);
    }
    recode(room.subspan(scanner.rows().begin, scanner.rows().size()), codes);
  }
  close_up(room.data(), scanners);
  table.columns[c].values = room.first(table.rows);
  table.columns[c].levels = std::move(merger.levels);
  return tally;
}

void agree_on_levels(Column& column, const Ranks& ranks) {
  LevelMerger merger;
  for (const std::string& level : gather_items(ranks, column.levels)) merger.index_of(level);
  Vector codes;
  for (const std::string& level : column.levels) codes.push_back(merger.index_of(level));
  recode(column.values, codes);
  column.levels = std::move(merger.levels);
}

}  // namespace

std::vector<Tally> scan(const ScanRequest& request, Table& table) {
  const std::vector<std::span<const Chunk>> runs = share_out(request.chunks);
  std::vector<std::size_t> first_rows{0};
  for (const std::span<const Chunk> run : runs) {
    // A row takes a byte for each cell, so blank lines cannot claim much room.
    std::size_t room = 0;
    for (const Chunk& chunk : run) {
      room += std::min(chunk.lines,
                       2 + chunk.bytes.size() / std::max<std::size_t>(request.layout.fewest_cells, 1));
    }
    first_rows.push_back(first_rows.back() + room);
  }
  table.block = {};
  table.block = ColumnBlock(first_rows.back(), request.columns.size());
  table.lines.resize(first_rows.back());
  table.columns.resize(request.columns.size());

  std::vector<Scanner> scanners;
  scanners.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) scanners.emplace_back(request, table, first_rows[i]);
  parallel_for_in_file_order(runs.size(), [&](std::size_t i) { scanners[i].read(runs[i]); });

  table.rows = 0;
  for (const Scanner& scanner : scanners) table.rows += scanner.rows().size();
  close_up(table.lines.data(), scanners);
  table.lines.resize(table.rows);
  std::vector<Tally> tallies(request.columns.size());
  const ThreadLimit limit(runs.size() > 1 ? 0 : 1);
  parallel_for(tallies.size(), [&](std::size_t c) { tallies[c] = join_column(request, scanners, c, table); });

  merge_over_ranks(tallies, request.ranks);
  for (std::size_t c = 0; c < tallies.size() && request.ranks.count() > 1; ++c) {
    if (request.columns[c].reading.kind == CellKind::text) agree_on_levels(table.columns[c], request.ranks);
  }
  return tallies;
}

}  // namespace thalweg::tables
