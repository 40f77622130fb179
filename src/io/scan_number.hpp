#pragma once
#include <fast_float/fast_float.h>

#include <cmath>

namespace thalweg {

/// Reads the number that starts at `begin`, which may have a plus sign, and returns where it ends.
/// Returns null if there is none, or it is not finite.
inline const char* scan_number(const char* begin, const char* end, double& value, char decimal_mark = '.') {
  if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') ++begin;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  const auto [stop, error] = fast_float::from_chars_advanced(begin, end, value, options);
  return error == std::errc() && std::isfinite(value) ? stop : nullptr;
}

}  // namespace thalweg
