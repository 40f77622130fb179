#pragma once
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <thalweg/base/vector.hpp>

namespace thalweg::tables {

enum class CellKind { number, date, text, gap };

/// A value under each of two conventions, and NaN where it breaks one. For a number they are the decimal
/// point and the decimal comma; for a date, day first and month first.
using Readings = std::array<double, 2>;

/// What a number may carry. A percentage is read as a share.
inline constexpr std::array<std::string_view, 6> units = {"", "%", "$", "€", "£", "¥"};

struct Cell {
  CellKind kind = CellKind::text;
  Readings values{not_a_number, not_a_number};
  std::size_t unit = 0;

  bool is_value() const { return kind == CellKind::number || kind == CellKind::date; }
};

bool is_gap(std::string_view text, std::span<const std::string> missing);

/// What a trimmed cell may mean, before the rest of the file has said which convention holds.
Cell classify(std::string_view text, std::span<const std::string> missing);

/// Days since 1970 in UTC, if the text is a date under either order.
std::optional<Readings> read_date(std::string_view text);

}  // namespace thalweg::tables
