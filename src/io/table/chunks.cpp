// A chunk cannot know whether it starts inside a quoted cell until all before it are read. So a first pass
// surveys each piece of the file both ways, and one walk over the surveys then settles where rows begin.
#include "io/table/chunks.hpp"

#include <algorithm>
#include <array>

#include <thalweg/base/error.hpp>

#include "io/packet.hpp"
#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

// Small enough to stay in a core's cache between reading and parsing, but with a dozen rows of a wide table.
std::size_t chunk_bytes_for(std::size_t columns) {
  return std::clamp<std::size_t>(128 * columns, 256 << 10, 2 << 20);
}

/// Whole lines of the file. The arrays are indexed by whether the piece starts in quotes.
struct Survey {
  Range bytes;
  std::size_t rank = 0;
  std::size_t lines = 0;
  std::array<bool, 2> ends_in_quotes{false, true};
  std::array<std::optional<std::size_t>, 2> first_row{0, std::nullopt};  ///< An offset into the piece.
  std::array<std::size_t, 2> lines_before_first_row{};
  bool last_line_too_long = false;
};

// Nothing if the line at the offset is too long.
std::optional<std::size_t> line_start_from(const Source& source, Range all, std::size_t offset,
                                           std::string& buffer) {
  if (offset == all.begin || offset == all.end) return offset;
  for (std::size_t reach = 1 << 10; reach <= longest_row; reach *= 4) {
    const std::size_t end = std::min(all.end, offset + reach);
    const std::string_view text = source.bytes({offset - 1, end}, buffer);
    // A line end at the very edge may be half of a CRLF.
    if (const std::size_t at = next_line(text); at < text.size()) return offset - 1 + at;
    if (end == all.end) return end;
  }
  return {};
}

Survey survey(const Source& source, Range all, Range piece, std::optional<char> separator,
              std::string& buffer) {
  const std::size_t begin =
      line_start_from(source, {all.begin, piece.end}, piece.begin, buffer).value_or(piece.end);
  // Of all the pieces that a long line covers, only the first looks for its end.
  if (begin == piece.end) return {.first_row = {}};
  const std::optional<std::size_t> end = line_start_from(source, all, piece.end, buffer);
  Survey found{.bytes = {begin, end.value_or(piece.end)}, .last_line_too_long = !end};
  const std::string_view text = source.lines(found.bytes, buffer);
  found.lines = count_line_ends(text);
  if (!separator || text.find('"') == std::string_view::npos) return found;
  found.ends_in_quotes[0] = ends_in_quotes(text, *separator, false);
  const std::string_view open_row = text.substr(0, end_of_open_row(text, *separator));
  if (!open_row.empty()) {
    found.first_row[1] = std::min(open_row.size(), found.bytes.size());
    found.lines_before_first_row[1] = count_line_ends(open_row);
  }
  // Once a row ends at the same place both ways, the rest is the same.
  const bool rejoins = !open_row.empty() && !ends_in_quotes(open_row, *separator, false);
  found.ends_in_quotes[1] = rejoins ? found.ends_in_quotes[0] : ends_in_quotes(text, *separator, true);
  return found;
}

std::vector<Survey> survey_own_pieces(const Source& source, Range all, std::optional<char> separator,
                                      std::size_t chunk_bytes, const Ranks& ranks) {
  const Range own = part_of(all.size(), ranks.count(), ranks.index());
  std::vector<Survey> surveys((own.size() + chunk_bytes - 1) / chunk_bytes);
  const std::size_t parts = std::min(surveys.size(), thread_count());
  parallel_for(parts, [&](std::size_t part) {
    std::string buffer;
    const Range pieces = part_of(surveys.size(), parts, part);
    for (std::size_t i = pieces.begin; i < pieces.end; ++i) {
      const std::size_t begin = all.begin + own.begin + i * chunk_bytes;
      const Range piece{begin, std::min(begin + chunk_bytes, all.begin + own.end)};
      surveys[i] = survey(source, all, piece, separator, buffer);
      surveys[i].rank = ranks.index();
    }
  });
  return surveys;
}

}  // namespace

std::string_view Source::bytes(Range range, std::string& buffer) const {
  if (!file_) return text_.substr(range.begin, range.size());
  if (buffer.size() < range.size()) buffer.resize(range.size());
  return {buffer.data(), file_->read_at(range.begin, {buffer.data(), range.size()})};
}

std::string_view Source::lines(Range range, std::string& buffer) const {
  const std::string_view text = bytes(range, buffer);
  if (text.empty() || is_line_end(text.back())) return text;
  buffer = std::string(text) + '\n';
  return buffer;
}

std::vector<Chunk> plan_chunks(const Source& source, Range bytes, std::size_t first_line,
                               std::optional<char> separator, std::size_t columns, const Ranks& ranks) {
  const std::size_t chunk_bytes = chunk_bytes_for(columns);
  std::vector<Chunk> own;
  Chunk open{{bytes.begin, bytes.begin}, first_line};
  std::size_t owner = 0;
  const auto cut = [&](std::size_t offset, std::size_t line) {
    open.bytes.end = offset;
    open.lines = line - open.line;
    if (open.bytes.size() > longest_row + chunk_bytes) refuse_long_row(source.name(), open.line);
    if (owner == ranks.index() && open.bytes.size() > 0) own.push_back(open);
    open = {{offset, offset}, line};
  };
  std::size_t line = first_line;
  bool in_quotes = false;
  for (const Survey& piece :
       gather_items(ranks, survey_own_pieces(source, bytes, separator, chunk_bytes, ranks))) {
    if (const std::optional<std::size_t> offset = piece.first_row[in_quotes]) {
      cut(piece.bytes.begin + *offset, line + piece.lines_before_first_row[in_quotes]);
      owner = piece.rank;
    }
    line += piece.lines;
    if (piece.last_line_too_long) refuse_long_row(source.name(), line - 1);
    in_quotes = piece.ends_in_quotes[in_quotes];
  }
  cut(bytes.end, line);
  return own;
}

void parallel_for_in_file_order(std::size_t count, FunctionRef<void(std::size_t)> body) {
  std::vector<std::optional<Error>> errors(count);
  parallel_for(count, [&](std::size_t i) {
    try {
      body(i);
    } catch (const Error& error) {
      errors[i] = error;
    }
  });
  for (const std::optional<Error>& error : errors) {
    if (error) throw Error(*error);
  }
}

std::vector<std::span<const Chunk>> share_out(std::span<const Chunk> chunks, std::size_t most) {
  std::vector<std::span<const Chunk>> runs(
      std::min({chunks.size(), thread_count() == 1 ? 1 : 2 * thread_count(), most}));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Range range = part_of(chunks.size(), runs.size(), i);
    runs[i] = chunks.subspan(range.begin, range.size());
  }
  return runs;
}

}  // namespace thalweg::tables
