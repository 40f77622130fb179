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
      for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
        if (take(ending)) break;
      }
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
  if (first.digits == 4) {
    const int minutes = first.value / 100 * 60 + first.value % 100;
    return sign * 60.0 * minutes;
  }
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
  if (year.digits == 2) year.value += year.value < first_short_year_of_1900s ? 2000 : 1900;
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return not_a_number;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

Cell date_of(double day_first, double month_first) {
  return {.kind = CellKind::date, .values = {day_first, month_first}};
}

Cell date_of(Part year, Part month, Part day) {
  const double days = days_since_1970(year, month, day);
  Cell date = date_of(days, days);
  if (year.digits == 2) date.short_year = {.year = year.value};
  return date;
}

// 2024-03, 03/2024, Mar 2024 and Excel's Mar-24 are the first of the month.
Cell read_month(Part first, std::string_view mark, Part second) {
  const auto [year, month] = first.digits == 4 ? std::pair(first, second) : std::pair(second, first);
  const bool plain = month.is_name() || (month.digits == 2 && (mark == "-" || mark == "/"));
  const bool recent =
      year.digits == 2 ? month.is_name() && mark == "-" : year.value >= 1800 && year.value < 2200;
  return plain && recent ? date_of(year, month, {1, 1}) : Cell{};
}

Cell read_day(const std::array<Part, 3>& parts, const std::array<std::string_view, 2>& marks,
              bool year_first) {
  const auto [first, second, third] = parts;
  if (first.is_name()) return date_of(third, first, second);
  const std::string_view mark = trimmed(marks[0]);
  const bool version =
      mark == "." && first.digits != 4 && third.digits != 4 && first.digits + second.digits < 4;
  if (!second.is_name() && (marks[0] != marks[1] || mark.size() != 1 || mark == "," || version)) return {};
  if (first.digits == 4 || (year_first && third.is_short())) return date_of(first, second, third);
  Cell date = date_of(third, second, first);
  if (second.is_name()) return date;
  date.values[1] = days_since_1970(third, first, second);
  if (date.short_year && !std::isnan(days_since_1970(first, second, third))) {
    date.short_year = {.year = third.value, .rival = first.value, .dashes = mark == "-"};
  }
  return date;
}

// In lower case, with 2024年1月5日 as 2024-1-5 and "jan 5 10:00:00 2024", as C writes it, as "jan 5 2024
// 10:00:00".
std::string in_usual_form(std::string_view text) {
  std::string date(text);
  for (char& letter : date)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  for (const auto& [sign, mark] : {std::pair("年", "-"), {"月", "-"}, {"日", ""}}) {
    if (const std::size_t at = date.find(sign); at != std::string::npos)
      date.replace(at, std::string_view(sign).size(), mark);
  }
  const std::size_t colon = date.find(':');
  const std::size_t time = date.rfind(' ', colon);
  if (colon == std::string::npos || time == std::string::npos) return date;
  for (std::size_t at = date.find(' ', colon); at != std::string::npos; at = date.find(' ', at + 1)) {
    if (Cursor{std::string_view(date).substr(at + 1)}.digits().digits != 4) continue;
    const auto place = [&](std::size_t offset) { return date.begin() + static_cast<std::ptrdiff_t>(offset); };
    std::rotate(place(time), place(at), place(at + 5));
    break;
  }
  return date;
}

}  // namespace

std::optional<Cell> read_date(std::string_view text, bool year_first) {
  if (text.size() < 6 || text.size() > longest_date || std::ranges::none_of(text, is_digit)) return {};
  const std::string usual = in_usual_form(text);
  Cursor cursor{usual};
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
  Cell date = count == 2 ? read_month(parts[0], marks[0], parts[1]) : read_day(parts, marks, year_first);
  const double time = read_time(cursor);
  for (double& value : date.values) value += time;
  if (std::isnan(date.values[0]) && std::isnan(date.values[1])) return {};
  return date;
}

}  // namespace thalweg::tables
