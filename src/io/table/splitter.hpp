#pragma once
#include <cstddef>
#include <string>
#include <string_view>

namespace thalweg::tables {

// Separators that stand for more than one character.
inline constexpr char any_spaces = ' ';
inline constexpr char wide_spaces = '\v';  ///< A tab or two spaces, so a cell may hold single ones.
inline constexpr char no_separator = '\n';

constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_spaces(char separator) { return separator == any_spaces || separator == wide_spaces; }

std::string_view without_padding(std::string_view text);
/// Without the spaces, no-break spaces and NULs at either end.
inline std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](unsigned char letter) { return letter > ' ' && letter < 0x80; };
  return text.empty() || (is_plain(text.front()) && is_plain(text.back())) ? text : without_padding(text);
}
std::size_t count_letter(std::string_view text, char letter);
/// LF, CRLF and CR count one each.
std::size_t count_line_ends(std::string_view text);
/// The offset after the first line end from `offset` on, or npos.
std::size_t next_line(std::string_view text, std::size_t offset = 0);

// These take a text that begins at the start of a line. A row ends after a line end outside quotes.
bool ends_in_quotes(std::string_view text, char separator, bool starts_in_quotes);
/// The offset at which the first row ends if the text starts in quotes, or 0 if none does.
std::size_t end_of_open_row(std::string_view text, char separator);
/// The offset at which the last whole row ends, or 0 if none does.
std::size_t end_of_last_row(std::string_view text, char separator);

/// Cuts rows into cells by RFC 4180. A quote is special only at the start of a cell.
class Splitter {
 public:
  enum class Fault { none, unclosed_quote, text_after_quote };

  /// The text ends with a line end, so no loop over a cell needs another bound.
  Splitter(std::string_view text, char separator, std::size_t line)
      : at_(text.data()),
        end_(at_ + text.size()),
        line_(line),
        separator_(separator),
        one_letter_separator_(is_spaces(separator) || separator == no_separator ? 256 : separator) {}

  bool done() const { return at_ == end_; }
  bool row_ended() const { return row_ended_; }
  std::size_t line() const { return line_; }
  Fault fault() const { return fault_; }
  const char* position() const { return at_; }
  const char* end() const { return end_; }

  /// The next cell, unquoted and trimmed. It lasts until the next call.
  std::string_view cell();

  /// At the start of a row, passes it if all its cells are empty. Returns how many it had, or 0. A blank
  /// line has one.
  std::size_t skip_empty_row();

  void skip_padding() {
    while (*at_ == ' ' || (*at_ == '\t' && separator_ != '\t')) ++at_;
  }

  /// For a caller that has read up to `stop` itself: passes the cell if it ends there.
  bool accept(const char* stop) {
    if (*stop == one_letter_separator_) [[likely]] {
      at_ = stop + 1;
      row_ended_ = false;
      return true;
    }
    if (!ends_cell(stop)) return false;
    pass_cell_end(stop);
    return true;
  }

  /// For a caller that has read whole lines itself.
  void pass_lines(std::size_t bytes, std::size_t lines) {
    at_ += bytes;
    line_ += lines;
  }

 private:
  bool ends_cell(const char* at) const {
    if (*at == separator_) return true;
    if (is_line_end(*at)) return true;
    return is_spaces(separator_) && (*at == '\t' || (*at == ' ' && is_blank(at[1])));
  }

  void pass_cell_end(const char* at) {
    while (is_spaces(separator_) && is_blank(*at) && (is_blank(at[1]) || is_line_end(at[1]))) ++at;
    row_ended_ = is_line_end(*at);
    at_ = at + 1;
    if (!row_ended_) return;
    ++line_;
    if (*at == '\r' && at_ != end_ && *at_ == '\n') ++at_;
  }

  std::string_view quoted_cell();

  const char* at_;
  const char* end_;
  std::size_t line_;
  char separator_;
  int one_letter_separator_;  ///< No char equals it where the separator is of another sort.
  bool row_ended_ = false;
  Fault fault_ = Fault::none;
  std::string unescaped_;
};

}  // namespace thalweg::tables
