#pragma once
#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace thalweg {
namespace short_decimal {

/// Up to eight digits, read as one word, with no branch on how many there are.
struct Digits {
  unsigned count;
  std::uint64_t value;

  explicit Digits(const char* text) {
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    word ^= '0' * each_byte;
    count = std::countr_zero(((word + 0x76 * each_byte) | word) & 0x80 * each_byte) / 8;
    // Zeros come in at the front. Then neighbours join into twos, fours and the eight.
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    value = (word * 10'000 + (word >> 32)) & 0xffffffff;
  }
};

inline constexpr std::ptrdiff_t reach = 26;
inline constexpr std::array<std::int64_t, 16> powers_of_ten = [] {
  std::array<std::int64_t, 16> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// Most numbers in tables have at most 15 digits and no exponent. Those digits and the power of ten are both
/// exact as doubles, so one division rounds correctly (Clinger, 1990). This takes two thirds of fast_float's
/// time, as it does not branch on the sign or the lengths. It looks at `reach` bytes, and returns null for
/// any other number.
inline const char* scan(const char* at, double& value, char decimal_mark) {
  const std::uint64_t negative = *at == '-';
  const Digits whole(at += negative);
  if (whole.count == 0 || whole.count == 8) return nullptr;
  at += whole.count;
  std::uint64_t digits = whole.value;
  unsigned places = 0;
  if (*at == decimal_mark) {
    const Digits fraction(++at);
    digits = digits * powers_of_ten[fraction.count] + fraction.value;
    places = fraction.count;
    if (places == 8) {
      const Digits more(at + places);
      places += more.count;
      if (whole.count + places > 15) return nullptr;
      digits = digits * powers_of_ten[more.count] + more.value;
    }
    at += places;
  }
  if (*at == 'e' || *at == 'E') return nullptr;
  const double size =
      static_cast<double>(static_cast<std::int64_t>(digits)) / static_cast<double>(powers_of_ten[places]);
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | negative << 63);
  return at;
}

}  // namespace short_decimal

[[gnu::noinline]] inline const char* scan_any_number(const char* begin, const char* end, double& value,
                                                     char decimal_mark) {
  if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') ++begin;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  const auto [stop, error] = fast_float::from_chars_advanced(begin, end, value, options);
  return error == std::errc() && std::isfinite(value) ? stop : nullptr;
}

/// Reads the number that starts at `begin`, which may have a plus sign, and returns where it ends.
/// Returns null if there is none, or it is not finite.
inline const char* scan_number(const char* begin, const char* end, double& value, char decimal_mark = '.') {
  if (std::endian::native == std::endian::little && end - begin >= short_decimal::reach) {
    if (const char* stop = short_decimal::scan(begin, value, decimal_mark)) return stop;
  }
  return scan_any_number(begin, end, value, decimal_mark);
}

}  // namespace thalweg
