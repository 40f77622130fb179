#include "io/matrix_market/entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

#include "base/huge_pages.hpp"
#include "io/scan_number.hpp"

namespace thalweg::matrix_market {
namespace {

constexpr std::size_t chunk_bytes = 1 << 19;
constexpr std::size_t cache_line = 64;
// Of text. The entries of so much fill several large pages.
constexpr std::size_t batch_bytes = 32 << 20;
// Ranks exchange a batch at a time, which should take little of their memory.
constexpr std::size_t least_batches = 16;

struct Fault {
  std::size_t offset;
  std::string cause;
};

bool is_space(char letter) { return letter == ' ' || letter == '\t'; }

bool ends_word(char letter) { return is_space(letter) || ends_line(letter); }

const char* skip_spaces(const char* at) {
  while (is_space(*at)) ++at;
  return at;
}

// Reads chunk after chunk into one buffer, which always ends in a line break, so no scan needs a bound.
class ChunkParser {
 public:
  ChunkParser(const InputFile& file, const Header& header) : file_(file), header_(header) {}

  /// Of the lines that begin in the range.
  std::optional<Fault> parse(Range bytes, std::vector<Entry>& batch) {
    const double share = static_cast<double>(bytes.size()) / static_cast<double>(file_.size() - header_.body);
    reserve_large(entries_, static_cast<std::size_t>(1.1 * share * static_cast<double>(header_.entries)) + 1);
    for (std::size_t first = bytes.begin; first < bytes.end; first += chunk_bytes)
      if (auto fault = parse_chunk({first, std::min(first + chunk_bytes, bytes.end)})) return fault;
    batch = std::exchange(entries_, {});
    return {};
  }

 private:
  std::optional<Fault> parse_chunk(Range bytes) {
    const std::size_t before = bytes.begin > header_.body ? 1 : 0, first = bytes.begin - before;
    const std::size_t wanted = std::min(file_.size() - first, before + bytes.size() + longest_line);
    text_.resize(std::max(text_.size(), wanted + cache_line));
    // The system copies several times as fast between places that lie alike in their cache lines.
    char* const text = text_.data() + (first - reinterpret_cast<std::uintptr_t>(text_.data())) % cache_line;
    const std::size_t held = file_.read_at(first, {text, wanted});
    text[held] = '\n';
    end_ = text + held;
    const char* stop = text + std::min(held, before + bytes.size());
    for (const char* line = before == 1 ? line_end(text) + 1 : text; line < stop;) {
      const char* next = read_line(skip_spaces(line));
      const std::size_t offset = first + static_cast<std::size_t>(line - text);
      if (next == nullptr) return Fault{offset, explain({line, line_end(line)}, first + held)};
      if (next == end_ && first + held < file_.size())
        return Fault{offset, fmt::format("The line is longer than {}.", counted(longest_line, "byte"))};
      line = next + 1;
    }
    return {};
  }

  static const char* line_end(const char* at) {
    while (!ends_line(*at)) ++at;
    return at;
  }

  // These return where they stopped, or null.
  const char* read_index(const char* at, std::size_t size, std::int32_t& index) const {
    const char* begin = at;
    std::uint64_t value = 0;
    for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - '0') < 10; ++at)
      value = 10 * value + digit;
    index = static_cast<std::int32_t>(value - 1);
    if (value - 1 < size && at - begin < 19 && ends_word(*at)) [[likely]]
      return skip_spaces(at);
    return read_real_index(begin, size, index);
  }

  // A table of numbers that is saved whole has indices such as 2.000e+00.
  [[gnu::noinline]] const char* read_real_index(const char* at, std::size_t size, std::int32_t& index) const {
    double value = 0;
    at = scan_any_number(at, end_, value, '.');
    if (at == nullptr || !ends_word(*at)) return nullptr;
    if (value < 1 || value > static_cast<double>(size) || value != std::floor(value)) return nullptr;
    index = static_cast<std::int32_t>(value - 1);
    return skip_spaces(at);
  }

  // Matrices are mostly written with all their digits, which the shortcut of `scan_number` would only retry.
  // The sign is taken here, as a branch on it would be guessed wrong half of the time.
  const char* read_value(const char* at, double& value) {
    const std::uint64_t negative = *at == '-';
    const char* size = at + negative;
    if (*size == '-' || *size == '+') return negative != 0 ? nullptr : read_size(size, value);
    at = read_size(size, value);
    value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | negative << 63);
    return at;
  }

  const char* read_size(const char* at, double& value) {
    const char* stop = scan_any_number(at, end_, value, '.');
    if (stop != nullptr && (*stop == 'D' || *stop == 'd')) {
      text_[stop - text_.data()] = 'E';  // Fortran's exponent.
      stop = scan_any_number(at, end_, value, '.');
    }
    return stop;
  }

  const char* read_quoted_value(const char* at, double& value) {
    at = read_value(at + 1, value);
    return at != nullptr && *at == '"' ? at + 1 : nullptr;
  }

  const char* read_line(const char* at) {
    if (ends_line(*at) || starts_comment(*at)) return line_end(at);
    Entry& entry = entries_.emplace_back(0, 0, 1);
    if (header_.form == Header::Form::coordinate) {
      at = read_index(at, header_.rows, entry.row);
      if (at != nullptr) at = read_index(at, header_.columns, entry.column);
    }
    if (at != nullptr && !header_.pattern)
      at = *at == '"' ? read_quoted_value(at, entry.value) : read_value(at, entry.value);
    if (at == nullptr) return nullptr;
    at = skip_spaces(at);
    if (header_.symmetry == Header::Symmetry::skew && header_.form == Header::Form::coordinate &&
        entry.row == entry.column && entry.value != 0) {
      return nullptr;
    }
    return ends_line(*at) ? at : starts_comment(*at) ? line_end(at) : nullptr;
  }

  std::string explain(std::string_view line, std::size_t end_offset) const {
    if (line.find("\u00a0") != line.npos) return "The line holds a no-break space. Use plain spaces.";
    std::vector<std::string_view> words;
    for (std::size_t at = 0; (at = line.find_first_not_of(" \t", at)) != line.npos; at += words.back().size())
      words.push_back(line.substr(at, line.find_first_of(" \t", at) - at));
    const std::size_t indices = header_.form == Header::Form::coordinate ? 2 : 0;
    if (words.size() != indices + (header_.pattern ? 0 : 1)) {
      const bool last =
          line.data() + line.size() == end_ && end_offset == file_.size() && words.size() <= indices;
      return fmt::format("Expected {}, but found {}.{}",
                         indices == 0      ? "one number"
                         : header_.pattern ? "a row and a column"
                                           : "a row, a column and a value",
                         cited(line), last ? " The file may be cut off." : "");
    }
    for (std::size_t k = 0; k < indices; ++k) {
      const std::size_t size = k == 0 ? header_.rows : header_.columns;
      if (std::int32_t index = 0; read_index(words[k].data(), size, index) != nullptr) continue;
      return fmt::format("The {} index {} is out of range: it must be a whole number from 1 to {}.",
                         k == 0 ? "row" : "column", cited(words[k]), size);
    }
    if (indices > 0 && parse_number(words.back()))
      return "A skew-symmetric matrix must have zeros on its diagonal.";
    return fmt::format(
        "{} is not a finite number.{}", cited(words.back()),
        words.back().find(',') != line.npos
            ? " Write it with a decimal point and no commas, and give no other column beside it."
            : "");
  }

  const InputFile& file_;
  const Header& header_;
  std::string text_;
  const char* end_ = nullptr;
  std::vector<Entry> entries_;
};

}  // namespace

Batches parse_entries(const InputFile& file, const Header& header, const Ranks& ranks) {
  const Range own = part_of(file.size() - header.body, ranks.count(), ranks.index());
  const std::size_t chunks = (own.size() + chunk_bytes - 1) / chunk_bytes;
  const std::size_t count =
      std::min(chunks, std::max({own.size() / batch_bytes, 4 * thread_count(), least_batches}));
  Batches batches(count);
  std::vector<std::optional<Fault>> faults(count);
  // Batches are taken in order, so all that come before a faulty one are read, and the first fault is
  // reported.
  std::atomic<std::size_t> next = 0;
  parallel_for(std::min(count, thread_count()), [&](std::size_t) {
    ChunkParser parser(file, header);
    for (std::size_t k = next++; k < count; k = next++) {
      const Range part = part_of(own.size(), count, k);
      const std::size_t begin = header.body + own.begin + part.begin;
      faults[k] = parser.parse({begin, begin + part.size()}, batches[k]);
      if (faults[k]) next = count;
    }
  });
  for (const std::optional<Fault>& fault : faults)
    if (fault) fail_at(file, fault->offset, fault->cause);
  return batches;
}

}  // namespace thalweg::matrix_market
