#include <thalweg/io/number.hpp>

#include <array>
#include <charconv>
#include <cmath>

#include "io/scan_number.hpp"

namespace thalweg {

std::optional<double> parse_number(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  const char* end = text.data() + text.find_last_not_of(spaces) + 1;
  double value = 0;
  if (scan_number(text.data() + first, end, value) != end) return {};
  return value;
}

void append_number(std::string& out, double value) {
  std::array<char, 32> text{};
  // Left to itself, to_chars writes 100000 as 1e+05.
  const bool whole = std::abs(value) < 1e15 && value == static_cast<double>(static_cast<long long>(value));
  const auto written = whole ? std::to_chars(text.begin(), text.end(), static_cast<long long>(value))
                             : std::to_chars(text.begin(), text.end(), value);
  out.append(text.data(), written.ptr - text.data());
}

std::string number_text(double value) {
  std::string text;
  append_number(text, value);
  return text;
}

}  // namespace thalweg
