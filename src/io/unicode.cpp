#include <thalweg/io/unicode.hpp>

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace thalweg {
namespace {

struct Letter {
  utf8proc_int32_t code = -1;  ///< Negative for a byte that is not valid.
  std::size_t bytes = 1;
};

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

Letter first_letter(std::string_view text) {
  Letter letter;
  letter.bytes = std::max<utf8proc_ssize_t>(1, utf8proc_iterate(bytes_of(text), text.size(), &letter.code));
  return letter;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string mapped(std::string_view text, int options) {
  // The library's time grows with the square of a run of accents, and no name or level is this long.
  if (text.size() > 4096) return std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(bytes_of(text), text.size(), &result, utf8proc_option_t(options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(reinterpret_cast<const char*>(result), size);
}

}  // namespace

std::size_t valid_utf8_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    const Letter letter = is_ascii(text.substr(at, 1)) ? Letter{0} : first_letter(text.substr(at));
    if (letter.code < 0) break;
    at += letter.bytes;
  }
  return at;
}

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string folded(std::string_view text) {
  if (!is_ascii(text)) return mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  std::string lower(text);
  for (char& letter : lower) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return lower;
}

std::string escaped(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Letter letter = first_letter(text);
    if (letter.code < 0 || utf8proc_category(letter.code) == UTF8PROC_CATEGORY_CC) {
      shown += fmt::format("\\x{:02x}", letter.code < 0 ? *bytes_of(text) : letter.code);
    } else {
      shown += text.substr(0, letter.bytes);
    }
    text.remove_prefix(letter.bytes);
  }
  return shown;
}

std::string_view stripped(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string cited(std::string_view text) {
  constexpr std::size_t most_bytes = 80;
  if (text.size() <= most_bytes) return fmt::format("'{}'", escaped(text));
  return fmt::format("'{}…'", escaped(text.substr(0, valid_utf8_prefix(text.substr(0, most_bytes)))));
}

}  // namespace thalweg
