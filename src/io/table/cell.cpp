#include "io/table/cell.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/io/unicode.hpp>

#include "io/scan_number.hpp"
#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

bool take_minus(std::string_view& text) {
  if (take_prefix(text, "-") || take_prefix(text, "\u2212") || take_suffix(text, "-")) return true;
  return text.ends_with(')') && take_prefix(text, "(") && take_suffix(text, ")");
}

std::size_t take_unit(std::string_view& text) {
  for (std::size_t unit = 1; unit < units.size(); ++unit) {
    if (take_suffix(text, units[unit]) || take_prefix(text, units[unit])) {
      text = trimmed(text);
      return unit;
    }
  }
  return 0;
}

double plain_value(std::string_view text, char decimal_mark) {
  double value = 0;
  const char* end = text.data() + text.size();
  const char* stop = scan_number(text.data(), end, value, decimal_mark);
  if (stop == end) return value;
  // Fortran writes 1.5D+02. Without the mark and the sign, 1D2 is more likely a code.
  const std::size_t letter = stop ? stop - text.data() : 0;
  const bool fortran = letter + 2 < text.size() && (text[letter] == 'D' || text[letter] == 'd') &&
                       (text[letter + 1] == '+' || text[letter + 1] == '-') &&
                       text.find(decimal_mark) < letter;
  if (!fortran) return not_a_number;
  std::string usual(text);
  usual[letter] = 'e';
  return plain_value(usual, decimal_mark);
}

// 1,234,567.8, or in the Indian way 12,34,567.8.
double grouped_value(std::string_view text, char decimal_mark) {
  std::size_t group = leading_digits(text);
  if (group == 0 || group > 3 || text[0] == '0') return not_a_number;
  const std::array<std::string_view, 7> marks = {
      decimal_mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"};
  const auto mark =
      std::ranges::find_if(marks, [&](std::string_view one) { return text.substr(group).starts_with(one); });
  if (mark == marks.end()) return not_a_number;
  std::string digits;
  for (;;) {
    digits += text.substr(0, group);
    text.remove_prefix(group);
    if (!take_prefix(text, *mark)) break;
    group = leading_digits(text);
    if (group != 3 && (group != 2 || *mark != ",")) return not_a_number;
  }
  if (group != 3 || !(text.empty() || text[0] == decimal_mark)) return not_a_number;
  return plain_value(digits.append(text), decimal_mark);
}

std::optional<Cell> read_number(std::string_view text) {
  bool negative = take_minus(text);
  const std::size_t unit = take_unit(text);
  negative = negative || (unit != 0 && take_minus(text));
  if (!negative) take_prefix(text, "+");
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.' || text[0] == ',')) return {};
  Cell cell{.kind = CellKind::number, .unit = unit};
  for (std::size_t i = 0; i < 2; ++i) {
    double value = plain_value(text, ".,"[i]);
    if (std::isnan(value)) value = grouped_value(text, ".,"[i]);
    cell.values[i] = (negative ? -value : value) / (units[unit] == "%" ? 100 : 1);
  }
  if (std::isnan(cell.values[0]) && std::isnan(cell.values[1])) return {};
  return cell;
}

bool is_gap_text(std::string_view text, const CellRules& rules) {
  static constexpr std::array<std::string_view, 11> usual = {"",    "NA",  "NaN", "?",    "#N/A", "N/A",
                                                             "n/a", "nan", "NAN", "<NA>", "NaT"};
  return std::ranges::find(usual, text) != usual.end() ||
         std::ranges::find(rules.gap_texts, text) != rules.gap_texts.end();
}

}  // namespace

void CellRules::add_gap(std::string_view text) {
  text = trimmed(text);
  gap_texts.emplace_back(text);
  if (const std::optional<Cell> number = read_number(text)) {
    gap_numbers.push_back(number->values[std::isnan(number->values[0]) ? 1 : 0]);
  }
}

bool CellRules::is_gap_number(double value) const {
  return std::ranges::find(gap_numbers, value) != gap_numbers.end();
}

bool is_gap(std::string_view text, const CellRules& rules) {
  return rules.gap_numbers.empty() ? is_gap_text(text, rules) : classify(text, rules).kind == CellKind::gap;
}

Cell classify(std::string_view text, const CellRules& rules) {
  if (is_gap_text(text, rules)) return {.kind = CellKind::gap};
  if (const std::optional<Cell> number = read_number(text)) {
    const auto is_no_value = [&](double value) { return std::isnan(value) || rules.is_gap_number(value); };
    return std::ranges::all_of(number->values, is_no_value) ? Cell{.kind = CellKind::gap} : *number;
  }
  return read_date(text, rules.year_first).value_or(Cell{});
}

std::string level_key(const std::string& level) {
  const std::string lower = level.size() == 4 || level.size() == 5 ? folded(level) : "";
  return lower == "true" || lower == "false" ? lower : level;
}

}  // namespace thalweg::tables
