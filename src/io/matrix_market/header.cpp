#include "io/matrix_market/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <optional>
#include <vector>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

namespace thalweg::matrix_market {
namespace {

constexpr std::size_t largest_side = INT32_MAX;
// Empty rows and columns cost memory but no bytes, so a few lines could otherwise claim gigabytes.
constexpr std::size_t most_empty = 10'000'000;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

// The lines at the start of a file, as words in lower case.
class Lines {
 public:
  explicit Lines(const InputFile& file) : file_(file) {
    if (file.text_at(0, byte_order_mark.size()) == byte_order_mark) end_ = byte_order_mark.size();
  }

  /// Skips empty lines. Returns no words at the end of the file.
  std::vector<std::string> next() {
    std::vector<std::string> words;
    bool in_word = false;
    for (begin_ = end_; end_ < file_.size(); ++end_) {
      const char letter = at(end_);
      if (ends_line(letter) && !words.empty()) break;
      if (ends_line(letter)) begin_ = end_ + 1;
      if (letter == '\0')
        fail("This is not UTF-8 text. Unpack it if it is compressed, or give its encoding.");
      if (end_ > begin_ + longest_line)
        fail(fmt::format("The line is longer than {}.", counted(longest_line, "byte")));
      const bool space = letter == ' ' || letter == '\t' || ends_line(letter);
      if (!space && !in_word) words.emplace_back();
      if (!space) words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      in_word = !space;
    }
    return words;
  }

  std::vector<std::string> skip_comments(std::vector<std::string> words) {
    while (!words.empty() && starts_comment(words[0][0])) words = next();
    return words;
  }

  std::size_t begin() const { return begin_; }
  std::size_t end() const { return end_; }
  std::string quoted() const { return cited(file_.text_at(begin_, end_ - begin_)); }
  [[noreturn]] void fail(std::string cause) const { fail_at(file_, begin_, std::move(cause)); }

 private:
  char at(std::size_t offset) {
    if (offset >= window_begin_ + window_.size()) window_ = file_.text_at(window_begin_ = offset, 4096);
    return window_.at(offset - window_begin_);
  }

  const InputFile& file_;
  std::string window_;
  std::size_t window_begin_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

void read_banner(Header& header, const std::vector<std::string>& words, const Lines& lines) {
  const auto choice = [&](std::size_t index, std::string_view what, const std::vector<std::string>& known) {
    const auto found = std::ranges::find(known, words[index]);
    if (found == known.end())
      lines.fail(fmt::format("The banner's {} is {}; those known are {}.", what, cited(words[index]),
                             listed(known)));
    return found - known.begin();
  };
  if (words.size() != 5)
    lines.fail("The banner needs five words, such as '%%MatrixMarket matrix coordinate real general'.");
  if (words[3] == "complex") lines.fail("The matrix is complex, and only real systems can be solved.");
  choice(1, "object", {"matrix"});
  header.form = static_cast<Header::Form>(choice(2, "form", {"coordinate", "array"}));
  header.pattern = choice(3, "field", {"pattern", "real", "double", "integer", "unsigned-integer"}) == 0;
  const auto symmetry = choice(4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  header.symmetry = symmetry == 3 ? Header::Symmetry::symmetric : static_cast<Header::Symmetry>(symmetry);
  if (header.pattern && header.form == Header::Form::array)
    lines.fail("An array needs values, so it cannot be a pattern.");
}

std::optional<std::size_t> whole_number(const std::string& word) {
  std::size_t value = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || stop != word.data() + word.size()) return {};
  return value;
}

void read_sizes(Header& header, Lines& lines) {
  const bool coordinate = header.form == Header::Form::coordinate;
  const std::vector<std::string> words = lines.skip_comments(lines.next());
  if (words.empty()) lines.fail("The file ends before the line with the sizes.");
  if (words.size() != (coordinate ? 3U : 2U) ||
      !std::ranges::all_of(words, [](const std::string& word) { return whole_number(word).has_value(); })) {
    lines.fail(fmt::format("Expected the numbers of rows{}, but found {}.",
                           coordinate ? ", columns and entries" : " and columns", lines.quoted()));
  }
  const std::size_t rows = header.rows = *whole_number(words[0]);
  const std::size_t columns = header.columns = *whole_number(words[1]);
  if (std::min(rows, columns) == 0 || std::max(rows, columns) > largest_side)
    lines.fail(fmt::format("The matrix is {} by {}, but each side must be from 1 to {}.", rows, columns,
                           largest_side));
  if (header.symmetry != Header::Symmetry::general && rows != columns)
    lines.fail(
        fmt::format("A matrix with a symmetry must be square, but this one is {} by {}.", rows, columns));
  header.entries = coordinate                                       ? *whole_number(words[2])
                   : header.symmetry == Header::Symmetry::general   ? rows * columns
                   : header.symmetry == Header::Symmetry::symmetric ? rows * (rows + 1) / 2
                                                                    : rows * (rows - 1) / 2;
  header.size_line = lines.begin();
  header.body = lines.end();
}

void check_claims(const Header& header, const Lines& lines, std::size_t bytes_left) {
  if (header.entries > bytes_left / 2) {
    lines.fail(fmt::format("The header claims {}, but the file has only {} left. It may be cut off.",
                           counted(header.entries, "entry", "entries"), counted(bytes_left, "byte")));
  }
  if (std::max(header.rows, header.columns) > 2 * header.entries + most_empty) {
    lines.fail(fmt::format("The header claims {} by {} for {}, which leaves more than {} empty.", header.rows,
                           header.columns, counted(header.entries, "entry", "entries"),
                           counted(most_empty, "row or column", "rows or columns")));
  }
}

// A plain column may have a name. If a value is mistaken for one, the count of values gives it away.
bool is_name(const std::string& word) {
  const std::size_t first = word[0] == '"' && word.size() > 1 ? 1 : 0;
  const bool letter =
      std::isalpha(static_cast<unsigned char>(word[first])) != 0 || (word[first] & 0xe0) == 0xc0;
  return letter && word != "nan" && word != "na" && word != "inf";
}

}  // namespace

Header read_header(const InputFile& file) {
  Lines lines(file);
  Header header;
  std::vector<std::string> words = lines.next();
  if (words.empty()) throw Error("The file is empty.", {.file = file.name()});
  if (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket") {
    words = lines.skip_comments(std::move(words));
    header.body = !words.empty() && is_name(words[0]) ? lines.end() : lines.begin();
    return header;
  }
  read_banner(header, words, lines);
  read_sizes(header, lines);
  check_claims(header, lines, file.size() - header.body);
  return header;
}

void fail_at(const InputFile& file, std::size_t offset, std::string cause) {
  constexpr std::size_t piece = 1 << 20;
  std::size_t feeds = 0, returns = 0;
  for (std::size_t first = 0; first < offset; first += piece) {
    const std::string text = file.text_at(first, std::min(piece, offset - first));
    feeds += std::ranges::count(text, '\n');
    if (feeds == 0) returns += std::ranges::count(text, '\r');
  }
  throw Error(std::move(cause), {.file = file.name(), .line = 1 + (feeds > 0 ? feeds : returns)});
}

}  // namespace thalweg::matrix_market
