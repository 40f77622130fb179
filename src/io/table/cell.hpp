#pragma once
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/vector.hpp>

namespace thalweg::tables {

enum class CellKind { number, date, text, gap };

/// A value under each of two conventions, and NaN where it breaks one. For a number they are the decimal
/// point and the decimal comma; for a date, day first and month first.
using Readings = std::array<double, 2>;

/// What a number may carry. A percentage is read as a share.
inline constexpr std::array<std::string_view, 10> units = {"", "%", "$", "€", "£", "¥", "₹", "₩", "₽", "₺"};

/// What a date with a year of two digits leaves in doubt.
struct ShortYear {
  int year = 0;
  int rival = -1;  ///< The first number, if that could be the year, as in 24-03-01.
  bool dashes = false;
};

struct Cell {
  CellKind kind = CellKind::text;
  Readings values{not_a_number, not_a_number};
  std::size_t unit = 0;
  std::optional<ShortYear> short_year;

  bool is_value() const { return kind == CellKind::number || kind == CellKind::date; }
};

/// What the options say about single cells.
struct CellRules {
  std::vector<std::string> gap_texts;
  Vector gap_numbers;
  bool year_first = false;

  void add_gap(std::string_view text);
  bool is_gap_number(double value) const;
};

bool is_gap(std::string_view text, const CellRules& rules);

/// What a trimmed cell may mean, before the rest of the file has said which convention holds.
Cell classify(std::string_view text, const CellRules& rules);

/// Days since 1970 in UTC, if the text is a date under either order.
std::optional<Cell> read_date(std::string_view text, bool year_first);

/// A year of two digits is in the 1900s from here on, as in POSIX.
inline constexpr int first_short_year_of_1900s = 69;

/// `true` and `false` in lower case, however they are written; any other text as it is.
std::string level_key(const std::string& level);

}  // namespace thalweg::tables
