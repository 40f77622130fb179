#pragma once
#include <cstddef>
#include <string>

#include <thalweg/base/error.hpp>

// What no reader of rows accepts.
namespace thalweg {

inline constexpr std::size_t longest_row = std::size_t{64} << 20;

[[noreturn]] inline void refuse_long_row(const std::string& file, std::size_t line) {
  throw Error("A row is longer than the limit of 64 MiB. Look for a quote that is never closed.",
              {.file = file, .line = line});
}

[[noreturn]] inline void refuse_encoding(const Place& place) {
  throw Error(
      "This is not UTF-8 text. Name its encoding, such as --encoding windows-1252 or --encoding utf-16. "
      "Save a workbook as CSV, and unpack a compressed file, first.",
      place);
}

}  // namespace thalweg
