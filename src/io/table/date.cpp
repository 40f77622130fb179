#include <algorithm>
#include <chrono>
#include <cmath>

#include "io/table/cell.hpp"
#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

constexpr std::array<std::string_view, 12> months = {"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekdays = {"monday", "tuesday",  "wednesday", "thursday",
                                                      "friday", "saturday", "sunday"};
constexpr std::size_t longest_date = 48;

constexpr bool is_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

/// A run of digits, or the name of a month, which has none.
struct Part {
  int value = 0;
  std::size_t digits = 0;

  bool is_name() const { return digits == 0; }
  bool is_short() const { return digits == 1 || digits == 2; }
};

/// Reads text in lower case from the left.
struct Cursor {
  std::string_view rest;

  bool take(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  Part digits() {
    Part part;
    for (; part.digits < 9 && !rest.empty() && is_digit(rest[0]); ++part.digits, rest.remove_prefix(1)) {
      part.value = 10 * part.value + (rest[0] - '0');
    }
    return part;
  }

  /// The place from 1 of the name that the next word spells or shortens, or 0.
  int name(std::span<const std::string_view> names) {
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_letter));
    for (std::size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
      if (names[i].starts_with(word) && take(word)) return static_cast<int>(i) + 1;
    }
    return 0;
  }

  std::string_view marks() {
    const std::string_view run = rest.substr(0, rest.find_first_not_of(" ,./-"));
    take(run);
    return run;
  }

  std::optional<Part> part() {
    const Part number = digits();
    if (number.digits > 0) {
      static_cast<void>(take("st") || take("nd") || take("rd") || take("th"));
      return number;
    }
    if (const int month = name(months)) return Part{month};
    return {};
  }
};

// Seconds east of UTC.
double read_zone(Cursor& cursor) {
  cursor.take(" ");
  static_cast<void>(cursor.take("z") || cursor.take("utc") || cursor.take("gmt"));
  const int sign = cursor.take("+") ? 1 : cursor.take("-") ? -1 : 0;
  if (sign == 0) return 0;
  const Part first = cursor.digits();
  if (first.digits == 4) return sign * (first.value / 100 * 3600 + first.value % 100 * 60);
  if (!first.is_short()) return not_a_number;
  return sign * (first.value * 3600.0 + (cursor.take(":") ? cursor.digits().value * 60.0 : 0));
}

// The share of a day that the rest of the text gives, or NaN.
double read_time(Cursor cursor) {
  if (cursor.rest.empty()) return 0;
  if (!cursor.take("t") && cursor.marks().empty()) return not_a_number;
  Part hour = cursor.digits();
  if (!hour.is_short() || !cursor.take(":")) return not_a_number;
  const Part minute = cursor.digits();
  double seconds = cursor.take(":") ? cursor.digits().value : 0;
  if (cursor.take(".") || cursor.take(",")) {
    const Part fraction = cursor.digits();
    seconds += fraction.value / std::pow(10.0, fraction.digits);
  }
  cursor.take(" ");
  const bool afternoon = cursor.take("pm");
  if (hour.value > 24 || minute.digits != 2 || minute.value > 59 || seconds >= 61) return not_a_number;
  if (afternoon || cursor.take("am")) hour.value = hour.value % 12 + (afternoon ? 12 : 0);
  seconds += hour.value * 3600 + minute.value * 60 - read_zone(cursor);
  return cursor.rest.empty() ? seconds / 86400 : not_a_number;
}

double days_since_1970(Part year, Part month, Part day) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || !day.is_short()) return not_a_number;
  // Two digits are 1969 to 2068, as in POSIX.
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return not_a_number;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

Readings both(double days) { return {days, days}; }

// 2024-03, 03/2024 and Mar 2024 are the first of the month.
Readings read_month(Part first, std::string_view mark, Part second) {
  const auto [year, month] = first.digits == 4 ? std::pair(first, second) : std::pair(second, first);
  const bool plain = month.is_name() || (month.digits == 2 && (mark == "-" || mark == "/"));
  const bool recent = year.value >= 1800 && year.value < 2200;
  return both(plain && recent ? days_since_1970(year, month, {1, 1}) : not_a_number);
}

Readings read_day(const std::array<Part, 3>& parts, const std::array<std::string_view, 2>& marks) {
  const auto [first, second, third] = parts;
  const bool named = first.is_name() || second.is_name();
  if (!named) {
    const std::string_view mark = trimmed(marks[0]);
    const bool version = mark == "." && first.digits != 4 && third.digits != 4 && first.digits + second.digits < 4;
    if (marks[0] != marks[1] || mark.size() != 1 || mark == "," || version) return both(not_a_number);
  }
  if (first.digits == 4) return both(days_since_1970(first, second, third));
  const Readings days = {days_since_1970(third, second, first), days_since_1970(third, first, second)};
  return named ? both(days[first.is_name() ? 1 : 0]) : days;
}

}  // namespace

std::optional<Readings> read_date(std::string_view text) {
  if (text.size() < 6 || text.size() > longest_date) return {};
  std::array<char, longest_date> lower{};
  std::ranges::transform(text, lower.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  Cursor cursor{{lower.data(), text.size()}};
  if (cursor.name(weekdays) != 0) cursor.marks();

  std::array<Part, 3> parts;
  std::array<std::string_view, 2> marks;
  std::size_t count = 0;
  for (; count < 3 && !cursor.rest.empty(); ++count) {
    if (count > 0) marks[count - 1] = cursor.marks();
    const std::optional<Part> part = cursor.part();
    if (!part) return {};
    parts[count] = *part;
  }
  if (count < 2) return {};
  Readings days = count == 2 ? read_month(parts[0], marks[0], parts[1]) : read_day(parts, marks);
  const double time = read_time(cursor);
  for (double& value : days) value += time;
  if (std::isnan(days[0]) && std::isnan(days[1])) return {};
  return days;
}

}  // namespace thalweg::tables
