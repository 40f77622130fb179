#include "io/table/tally.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "io/packet.hpp"

namespace thalweg::tables {
namespace {

Fit fit_of(const Readings& values) {
  if (std::isnan(values[1])) return first_only;
  if (std::isnan(values[0])) return second_only;
  return values[0] == values[1] ? both_alike : both_unlike;
}

void remember(std::vector<std::string>& distinct, std::string_view text) {
  if (distinct.size() > Tally::most_stray_texts || std::ranges::find(distinct, text) != distinct.end())
    return;
  distinct.emplace_back(text);
}

Tally::Rare& rare_part(Tally& tally) {
  tally.rare_if_any.resize(1);
  return tally.rare_if_any[0];
}

template <class Packet>
void transfer(Packet& packet, Tally& tally) {
  const auto sighting = [&](Sighting& one) { packet(one.count, one.line, one.text); };
  std::ranges::for_each(tally.numbers, sighting);
  sighting(tally.texts);
  bool has_rare = !tally.rare_if_any.empty();
  packet(tally.distinct_texts, tally.gaps, has_rare);
  if (!has_rare) return;
  Tally::Rare& rare = rare_part(tally);
  std::ranges::for_each(rare.dates, sighting);
  std::ranges::for_each(rare.with_unit, sighting);
  sighting(rare.unclear_comma);
  ShortYears& years = rare.short_years;
  for (Sighting* one : {&years.far_future, &years.last_century, &years.maybe_year_first}) sighting(*one);
  packet(years.first_numbers, years.last_numbers, years.dashes);
}

void merge_each(std::span<Sighting> sums, std::span<const Sighting> others) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i].merge(others[i]);
}

}  // namespace

void Sighting::add(std::string_view cell, std::size_t on_line, std::size_t times) {
  if (times > 0 && (count == 0 || on_line < line)) {
    line = on_line;
    text = cell;
  }
  count += times;
}

void ShortYears::add(const ShortYear& date, std::string_view text, std::size_t line, std::size_t times) {
  if (date.year > 40)
    (date.year < first_short_year_of_1900s ? far_future : last_century).add(text, line, times);
  if (date.rival < 0) return;
  maybe_year_first.add(text, line, times);
  // Each could be a day, so neither is over 31.
  first_numbers |= 1U << date.rival;
  last_numbers |= 1U << date.year;
  dashes = dashes || date.dashes;
}

void ShortYears::merge(const ShortYears& other) {
  far_future.merge(other.far_future);
  last_century.merge(other.last_century);
  maybe_year_first.merge(other.maybe_year_first);
  first_numbers |= other.first_numbers;
  last_numbers |= other.last_numbers;
  dashes = dashes || other.dashes;
}

void Tally::add(const Cell& cell, std::string_view text, std::size_t line, std::size_t times) {
  if (cell.kind == CellKind::gap) {
    gaps += times;
  } else if (cell.kind == CellKind::text) {
    texts.add(text, line, times);
    remember(distinct_texts, text);
  } else {
    const Fit fit = fit_of(cell.values);
    (cell.kind == CellKind::number ? numbers : rare_part(*this).dates)[fit].add(text, line, times);
    if (cell.short_year) rare_part(*this).short_years.add(*cell.short_year, text, line, times);
    if (cell.unit != 0) rare_part(*this).with_unit[cell.unit].add(text, line, times);
    if (cell.kind == CellKind::number && fit == both_unlike && text.find(',') != std::string_view::npos) {
      rare_part(*this).unclear_comma.add(text, line, times);
    }
  }
}

void Tally::merge(const Tally& other) {
  merge_each(numbers, other.numbers);
  texts.merge(other.texts);
  for (const std::string& text : other.distinct_texts) remember(distinct_texts, text);
  gaps += other.gaps;
  if (other.rare_if_any.empty()) return;
  Rare& own = rare_part(*this);
  merge_each(own.dates, other.rare().dates);
  merge_each(own.with_unit, other.rare().with_unit);
  own.unclear_comma.merge(other.rare().unclear_comma);
  own.short_years.merge(other.rare().short_years);
}

const Tally::Rare& Tally::rare() const {
  static const Rare nothing;
  return rare_if_any.empty() ? nothing : rare_if_any[0];
}

std::size_t Tally::count(CellKind kind) const {
  std::size_t total = 0;
  for (const Sighting& sighting : of(kind)) total += sighting.count;
  return total;
}

void merge_over_ranks(std::vector<Tally>& tallies, const Ranks& ranks) {
  if (ranks.count() == 1) return;
  PacketWriter writer;
  for (Tally& tally : tallies) {
    transfer(writer, tally);
    tally = {};
  }
  for (const std::string& bytes : ranks.gather(writer.take())) {
    PacketReader reader(bytes);
    for (Tally& tally : tallies) {
      Tally other;
      transfer(reader, other);
      tally.merge(other);
    }
  }
}

}  // namespace thalweg::tables
