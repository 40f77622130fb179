#include "io/table/splitter.hpp"

#include <algorithm>
#include <cstdint>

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

}  // namespace

std::string_view trimmed(std::string_view text) {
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
  const std::size_t at = std::find_if(text.begin() + offset, text.end(), is_line_end) - text.begin();
  if (at == text.size()) return npos;
  return at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
}

RowEnds find_row_ends(std::string_view text, char separator, bool starts_in_quotes) {
  RowEnds ends{.ends_in_quotes = starts_in_quotes};
  for (std::size_t at = 0;; ends.ends_in_quotes = !ends.ends_in_quotes) {
    const std::size_t quote =
        ends.ends_in_quotes ? closing_quote(text, at) : opening_quote(text, at, separator);
    if (!ends.ends_in_quotes) {
      std::size_t last = std::min(quote, text.size());
      while (last > at && !is_line_end(text[last - 1])) --last;
      if (last > at) ends.last = last;
      if (last > at && ends.first == 0) ends.first = next_line(text, at);
    }
    if (quote == npos) return ends;
    at = quote + 1;
  }
}

std::string_view Splitter::cell() {
  skip_padding();
  if (*at_ == '"') return quoted_cell();
  const char* begin = at_;
  const char* stop = begin;
  while (!ends_cell(stop)) ++stop;
  pass_cell_end(stop);
  return trimmed({begin, stop});
}

std::string_view Splitter::quoted_cell() {
  const std::string_view rest(at_ + 1, end_);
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
  if (std::ranges::none_of(text, [](char letter) { return letter == '"' || is_line_end(letter); })) {
    return trimmed(text);
  }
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
