#include "io/table/splitter.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

namespace thalweg::tables {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// A sum in one byte lets the compiler use vector instructions.
template <class Test>
std::size_t count_where(std::size_t size, Test test) {
  constexpr std::size_t run = 240;
  std::size_t total = 0;
  std::size_t at = 0;
  for (; at + run <= size; at += run) {
    std::uint8_t count = 0;
    for (std::size_t i = 0; i < run; ++i) count += test(at + i);
    total += count;
  }
  for (; at < size; ++at) total += test(at);
  return total;
}

// The first byte that is `mark` or a control character, or a space where spaces separate. It tests eight at
// once, since a loop over the bytes of a cell would mispredict its end. The text ends with a line end.
const char* find_mark(const char* at, const char* end, char mark) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const unsigned least_plain = is_spaces(mark) ? ' ' + 1 : ' ';
  for (; std::endian::native == std::endian::little && end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    const std::uint64_t marks = word ^ static_cast<unsigned char>(mark) * each_byte;
    const std::uint64_t hits =
        (((word - least_plain * each_byte) & ~word) | ((marks - each_byte) & ~marks)) & 0x80 * each_byte;
    if (hits != 0) return at + std::countr_zero(hits) / 8;
  }
  while (*at != mark && static_cast<unsigned char>(*at) >= least_plain) ++at;
  return at;
}

bool starts_cell(std::string_view text, std::size_t at, char separator) {
  std::size_t start = at;
  while (start > 0 && is_blank(text[start - 1]) && text[start - 1] != separator) --start;
  if (start == 0 || is_line_end(text[start - 1]) || text[start - 1] == separator) return true;
  return is_spaces(separator) && start < at && (at - start > 1 || text[start] == '\t');
}

std::size_t opening_quote(std::string_view text, std::size_t from, char separator) {
  std::size_t at = text.find('"', from);
  while (at != npos && !starts_cell(text, at, separator)) at = text.find('"', at + 1);
  return at;
}

std::size_t closing_quote(std::string_view text, std::size_t from) {
  std::size_t at = text.find('"', from);
  while (at != npos && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  return at;
}

// Calls `visit(begin, end)` for each stretch outside quotes while it returns true. Returns whether the walk
// ended in quotes.
template <class Visit>
bool walk_outside_quotes(std::string_view text, char separator, bool in_quotes, Visit visit) {
  for (std::size_t at = 0;; in_quotes = !in_quotes) {
    const std::size_t quote = in_quotes ? closing_quote(text, at) : opening_quote(text, at, separator);
    if ((!in_quotes && !visit(at, std::min(quote, text.size()))) || quote == npos) return in_quotes;
    at = quote + 1;
  }
}

// A place near the end that starts a row whatever came before it, which spares a walk over every quote.
std::optional<std::size_t> sure_row_start(std::string_view text, char separator) {
  constexpr std::size_t tail_bytes = 2 << 10;
  const std::size_t line = text.size() > 2 * tail_bytes ? next_line(text, text.size() - tail_bytes) : npos;
  if (line == npos) return {};
  const std::size_t size = end_of_open_row(text.substr(line), separator);
  if (size == 0 || ends_in_quotes(text.substr(line, size), separator, false)) return {};
  return line + size;
}

}  // namespace

std::string_view without_padding(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00a0";
  const auto pads = [](char letter) { return is_blank(letter) || letter == '\0'; };
  for (;;) {
    while (!text.empty() && pads(text.front())) text.remove_prefix(1);
    while (!text.empty() && pads(text.back())) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      return text;
    }
  }
}

std::size_t count_letter(std::string_view text, char letter) {
  return count_where(text.size(), [=](std::size_t i) { return text[i] == letter; });
}

std::size_t count_line_ends(std::string_view text) {
  const char* bytes = text.data();
  const std::size_t feeds = count_letter(text, '\n');
  if (text.find('\r') == npos) return feeds;
  const auto lone_return = [=](std::size_t i) { return (bytes[i] == '\r') & (bytes[i + 1] != '\n'); };
  return feeds + count_where(text.size() - 1, lone_return) + (text.back() == '\r');
}

std::size_t next_line(std::string_view text, std::size_t offset) {
  // A stretch at a time, or the search for a line end that the text does not use would cover all of it.
  constexpr std::size_t stretch = 512;
  for (; offset < text.size(); offset += stretch) {
    const std::string_view part = text.substr(offset, stretch);
    const std::size_t at = std::min(part.find('\n'), part.find('\r'));
    if (at != npos) return offset + at + (text.substr(offset + at).starts_with("\r\n") ? 2 : 1);
  }
  return npos;
}

bool ends_in_quotes(std::string_view text, char separator, bool starts_in_quotes) {
  if (const std::optional<std::size_t> start = sure_row_start(text, separator))
    return ends_in_quotes(text.substr(*start), separator, false);
  return walk_outside_quotes(text, separator, starts_in_quotes,
                             [](std::size_t, std::size_t) { return true; });
}

std::size_t end_of_open_row(std::string_view text, char separator) {
  std::size_t found = npos;
  walk_outside_quotes(text, separator, true, [&](std::size_t begin, std::size_t end) {
    found = next_line(text.substr(0, end), begin);
    return found == npos;
  });
  return found == npos ? 0 : found;
}

std::size_t end_of_last_row(std::string_view text, char separator) {
  if (const std::optional<std::size_t> start = sure_row_start(text, separator))
    return *start + end_of_last_row(text.substr(*start), separator);
  std::size_t found = 0;
  // It is nearly always close to the end, so the first try searches only there.
  for (const std::size_t from : {text.size() - text.size() / 64, std::size_t{0}}) {
    walk_outside_quotes(text, separator, false, [&](std::size_t begin, std::size_t end) {
      if (end < from) return true;
      while (end > begin && !is_line_end(text[end - 1])) --end;
      if (end > begin) found = end;
      return true;
    });
    if (found > 0) break;
  }
  return found;
}

std::string_view Splitter::cell() {
  skip_padding();
  if (*at_ == '"') return quoted_cell();
  const char* begin = at_;
  const char* stop = find_mark(begin, end_, separator_);
  while (!ends_cell(stop)) stop = find_mark(stop + 1, end_, separator_);
  pass_cell_end(stop);
  return trimmed({begin, stop});
}

std::string_view Splitter::quoted_cell() {
  // Most hold no quote or line end of their own.
  const char* begin = at_ + 1;
  if (const char* quote = find_mark(begin, end_, '"'); *quote == '"' && accept(quote + 1))
    return trimmed({begin, quote});

  const std::string_view rest(begin, end_);
  const std::size_t size = closing_quote(rest, 0);
  if (size == npos) {
    fault_ = Fault::unclosed_quote;
    row_ended_ = true;
    at_ = end_;
    return {};
  }
  std::string_view text = rest.substr(0, size);
  const char* stop = text.data() + size + 1;
  for (; !ends_cell(stop); ++stop) {
    if (!is_blank(*stop)) fault_ = Fault::text_after_quote;
  }
  pass_cell_end(stop);
  line_ += count_line_ends(text);
  unescaped_.clear();
  for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) unescaped_ += text[i];
  return trimmed(unescaped_);
}

std::size_t Splitter::skip_empty_row() {
  std::size_t cells = 1;
  const char* at = at_;
  for (; !is_line_end(*at); ++at) {
    if (*at == '"' && at[1] == '"' && at[2] != '"') {
      ++at;
    } else if (*at == separator_ && !is_spaces(separator_)) {
      ++cells;
    } else if (!is_blank(*at) && *at != '\0' && *at != '\x1a') {
      return 0;
    }
  }
  pass_cell_end(at);
  return cells;
}

}  // namespace thalweg::tables
