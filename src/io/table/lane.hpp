#pragma once
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "io/table/splitter.hpp"
#include "io/table/tally.hpp"

namespace thalweg::tables {

/// False for 1234 and 1.234; true for 0.234, 12.5 and whatever else is not sure to be like those.
inline bool shows_its_mark(std::string_view number, char mark) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const std::size_t size = number.size();
  const bool like_thousands = size >= 5 && size <= 7 && number[size - 4] == mark && number[0] > '0' &&
                              is_digit(number[size - 3]) && is_digit(number[size - 2]);
  return !like_thousands && number.find(mark) != std::string_view::npos;
}

/// The little that the hot loops need of a column of the file.
struct Lane {
  double* values = nullptr;  ///< Null if the column is not read.
  std::size_t plain_numbers = 0;
  /// The most telling sort of number seen so far. A cell that could tell more is examined in full.
  Fit known = both_alike;
  std::uint32_t column = 0;  ///< Among those that are read.
  char decimal_mark = 0;     ///< For reading plain numbers straight from the text; 0 if they cannot be.
  bool is_text = false;

  /// Whether a number that is well formed under the lane's mark has to be examined.
  bool could_learn_from(std::string_view number, bool has_mark) const {
    return known >= both_alike && (known == both_alike ? has_mark : shows_its_mark(number, decimal_mark));
  }
};

}  // namespace thalweg::tables
