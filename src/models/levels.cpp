#include "models/levels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include <thalweg/io/number.hpp>

#include "io/packet.hpp"
#include "io/table/cell.hpp"
#include "io/table/levels.hpp"

namespace thalweg {
namespace {

std::optional<double> value_of(const std::string& level) {
  if (const std::optional<double> plain = parse_number(level)) return plain;
  const tables::Cell cell = tables::classify(level, {});
  const bool decimal_comma =
      cell.kind == tables::CellKind::number && cell.unit == 0 && std::isnan(cell.values[0]);
  return decimal_comma ? std::optional(cell.values[1]) : std::nullopt;
}

// 1.0 and +1 are the level 1. Digits alone stay as they are: a code may start with 0, or be very long.
std::string plain_spelling(const std::string& level) {
  const std::optional<double> value = value_of(level);
  return value && level.find_first_not_of("0123456789") != std::string::npos ? number_text(*value) : level;
}

// 10 and 10.0 are one level, but 3.1 and 3.10, or 1E3 and 10E2, are different codes.
void respell(std::span<std::pair<double, std::string>> levels) {
  std::unordered_map<double, std::size_t> spellings;
  for (auto& [value, text] : levels) ++spellings[value = *value_of(text)];
  for (auto& [value, text] : levels) {
    const bool whole = value == std::floor(value) && std::abs(value) < 1e15 &&
                       text.find_first_of("eEdD") == std::string::npos;
    if (whole || spellings[value] == 1) text = plain_spelling(text);
  }
}

// A spreadsheet turns the code 00123 into 123.
std::string without_leading_zeros(const std::string& level) {
  if (level.empty() || level.find_first_not_of("0123456789") != std::string::npos) return level;
  return level.substr(std::min(level.find_first_not_of('0'), level.size() - 1));
}

// NaN where two levels have the same value.
std::unordered_map<std::string, double> places_by_value(std::span<const std::string> levels) {
  std::unordered_map<std::string, double> places;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const auto [entry, is_new] = places.emplace(without_leading_zeros(levels[i]), i);
    if (!is_new) entry->second = not_a_number;
  }
  return places;
}

// As lower_bound, but with no branch on the value, which classes in random order would defeat.
std::size_t place_among(const Vector& rising, double value) {
  std::size_t place = 0;
  for (std::size_t step = std::bit_floor(rising.size()); step > 0; step /= 2)
    place += step * static_cast<std::size_t>(rising[std::min(place + step, rising.size()) - 1] < value);
  return std::min(place, rising.size());
}

}  // namespace

std::vector<std::string> sorted_levels(const Column& column, std::span<const std::size_t> rows,
                                       const Ranks& ranks) {
  Vector counts(column.levels.size());
  for (const std::size_t row : rows) ++counts[static_cast<std::size_t>(column.values[row])];
  ranks.sum(counts);
  std::vector<std::pair<double, std::string>> keyed;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    if (counts[level] > 0) keyed.emplace_back(0, column.levels[level]);
  }
  if (std::ranges::all_of(keyed, [](const auto& level) { return value_of(level.second).has_value(); }))
    respell(keyed);
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::string> levels;
  for (auto& level : keyed) {
    if (levels.empty() || levels.back() != level.second) levels.push_back(std::move(level.second));
  }
  return levels;
}

Vector level_codes(const Column& column, std::span<const std::string> known) {
  // Each batch of a stream comes here with every known level, so the usual case must be cheap.
  tables::Levels keys;
  Vector places;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (keys.index_of(tables::level_key(known[i])) == places.size()) places.push_back(static_cast<double>(i));
  }
  std::unordered_map<std::string, double> by_value;
  const auto code_of = [&](const std::string& level) {
    if (const std::size_t at = keys.index_of(tables::level_key(level)); at < places.size()) return places[at];
    const std::string plain = plain_spelling(level);
    if (const std::size_t at = keys.index_of(plain); at < places.size()) return places[at];
    if (by_value.empty()) by_value = places_by_value(known);
    const auto found = by_value.find(without_leading_zeros(plain));
    return found == by_value.end() ? not_a_number : found->second;
  };
  Vector codes(column.levels.size());
  std::ranges::transform(column.levels, codes.begin(), code_of);
  return codes;
}

Vector distinct_values(const Column& column, std::span<const std::size_t> rows, std::size_t most,
                       const Ranks& ranks) {
  const auto insert = [](Vector& rising, double value) {
    const auto place = rising.begin() + place_among(rising, value);
    if (place == rising.end() || *place != value) rising.insert(place, value);
  };
  Vector own;
  for (std::size_t i = 0; i < rows.size() && own.size() <= most; ++i) insert(own, column.values[rows[i]]);
  Vector all;
  for (const double value : gather_items(ranks, own)) insert(all, value);
  return all;
}

void turn_into_levels(Column& column, const Vector& rising_values) {
  for (double& value : column.values) {
    const auto place = rising_values.begin() + place_among(rising_values, value);
    const bool known = place != rising_values.end() && *place == value;
    value = known ? static_cast<double>(place - rising_values.begin()) : not_a_number;
  }
  for (const double value : rising_values) column.levels.push_back(number_text(value));
  column.kind = ColumnKind::text;
}

}  // namespace thalweg
