#include "io/table/tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/io/unicode.hpp>

#include "io/packet.hpp"

namespace thalweg::tables {
namespace {

std::size_t index_of(CellKind kind) { return static_cast<std::size_t>(kind); }

Fit fit_of(const Readings& values) {
  if (std::isnan(values[1])) return first_only;
  if (std::isnan(values[0])) return second_only;
  return values[0] == values[1] ? both_alike : both_unlike;
}

void remember(std::vector<std::string>& distinct, std::string_view text) {
  if (distinct.size() > Tally::most_stray_texts || std::ranges::find(distinct, text) != distinct.end()) return;
  distinct.emplace_back(text);
}

void join(Sighting& sum, const Sighting& other) { sum.add(other.text, other.line, other.count); }

template <class Packet>
void transfer(Packet& packet, Tally& tally) {
  const auto sighting = [&](Sighting& one) { packet(one.count, one.line, one.text); };
  for (auto& fits : tally.values) std::ranges::for_each(fits, sighting);
  std::ranges::for_each(tally.with_unit, sighting);
  sighting(tally.unclear_comma);
  sighting(tally.texts);
  packet(tally.distinct_texts, tally.gaps);
}

CellKind kind_of(const Tally& tally, Demand demand) {
  if (demand == Demand::text) return CellKind::text;
  const std::size_t numbers = tally.count(CellKind::number);
  const std::size_t dates = tally.count(CellKind::date);
  const bool mostly_values = numbers + dates > tally.texts.count;
  const bool text = tally.texts.count > 0 && (!mostly_values || tally.distinct_texts.size() > Tally::most_stray_texts);
  if (text && demand != Demand::numbers) return CellKind::text;
  return dates > numbers ? CellKind::date : CellKind::number;
}

// The first cell that is not of the column's kind.
Sighting first_stray(const Tally& tally, CellKind kind) {
  Sighting stray = tally.texts;
  for (const Sighting& other : tally.of(kind == CellKind::date ? CellKind::number : CellKind::date)) join(stray, other);
  return stray;
}

// The first number with a unit that the others do not all share.
const Sighting* odd_unit(const Tally& tally) {
  const Sighting* rarest = nullptr;
  for (const Sighting& unit : tally.with_unit) {
    const bool odd = unit.count > 0 && unit.count < tally.count(CellKind::number);
    if (odd && (!rarest || unit.count < rarest->count)) rarest = &unit;
  }
  return rarest;
}

}  // namespace

void Sighting::add(std::string_view cell, std::size_t on_line, std::size_t times) {
  if (times > 0 && (count == 0 || on_line < line)) {
    line = on_line;
    text = cell;
  }
  count += times;
}

void Tally::add(const Cell& cell, std::string_view text, std::size_t line, std::size_t times) {
  if (cell.kind == CellKind::gap) {
    gaps += times;
  } else if (cell.kind == CellKind::text) {
    texts.add(text, line, times);
    remember(distinct_texts, text);
  } else {
    const Fit fit = fit_of(cell.values);
    values[index_of(cell.kind)][fit].add(text, line, times);
    if (cell.unit != 0) with_unit[cell.unit].add(text, line, times);
    if (cell.kind == CellKind::number && fit == both_unlike && text.find(',') != std::string_view::npos) {
      unclear_comma.add(text, line, times);
    }
  }
}

void Tally::merge(const Tally& other) {
  for (std::size_t kind = 0; kind < values.size(); ++kind) {
    for (std::size_t fit = 0; fit < values[kind].size(); ++fit) join(values[kind][fit], other.values[kind][fit]);
  }
  for (std::size_t unit = 0; unit < units.size(); ++unit) join(with_unit[unit], other.with_unit[unit]);
  join(unclear_comma, other.unclear_comma);
  join(texts, other.texts);
  for (const std::string& text : other.distinct_texts) remember(distinct_texts, text);
  gaps += other.gaps;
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

Conventions::Conventions(const TableOptions& options) {
  if (options.decimal_mark) set_[index_of(CellKind::number)] = *options.decimal_mark == ',';
  if (options.date_order) set_[index_of(CellKind::date)] = *options.date_order == DateOrder::month_first;
}

void Conventions::learn_from(const Tally& tally) {
  const CellKind kind = kind_of(tally, Demand::none);
  if (kind == CellKind::text) return;
  const auto& fits = tally.of(kind);
  if (fits[first_only].count + fits[second_only].count == 0) return;
  shown_[index_of(kind)][fits[second_only].count > fits[first_only].count] = true;
}

// The options come first, then the column's own cells, then the other columns.
std::optional<std::size_t> Conventions::settled(const Tally& tally, CellKind kind) const {
  if (set_[index_of(kind)]) return set_[index_of(kind)];
  const auto& fits = tally.of(kind);
  if (fits[first_only].count + fits[second_only].count > 0) return fits[second_only].count > fits[first_only].count;
  const auto [first, second] = shown_[index_of(kind)];
  if (first != second) return second;
  return {};
}

bool Conventions::leave_open(const Tally& tally, Demand demand) const {
  const CellKind kind = kind_of(tally, demand);
  return kind != CellKind::text && tally.of(kind)[both_unlike].count > 0 && !settled(tally, kind);
}

Reading Conventions::reading_of(const Tally& tally, Demand demand) const {
  const CellKind kind = kind_of(tally, demand);
  return {kind, kind == CellKind::text ? 0 : settled(tally, kind).value_or(0)};
}

std::optional<Error> Conventions::fault_of(const Tally& tally, Reading reading, const std::string& name,
                                           Place place) const {
  if (reading.kind == CellKind::text) return {};
  const auto fault = [&](const Sighting& cell, std::string_view rest) {
    place.line = cell.line;
    return Error(fmt::format("{} in column {} {}", cited(cell.text), cited(name), rest), place);
  };
  const bool dates = reading.kind == CellKind::date;
  if (const Sighting stray = first_stray(tally, reading.kind); stray.count > 0) {
    return fault(stray, fmt::format("is not a {}. Mend the cell, or give --missing {} to read it as a gap. To fit "
                                    "the column as levels give --categorical, and to leave it out --drop.",
                                    dates ? "date" : "finite number", cited(stray.text)));
  }
  if (const Sighting* odd = odd_unit(tally)) {
    return fault(*odd, "has a unit that other cells of the column lack. Write them all alike, or --drop the column.");
  }
  const auto& fits = tally.of(reading.kind);
  if (const Sighting& other = fits[1 - reading.convention]; other.count > 0) {
    constexpr std::array<std::string_view, 4> ways = {"a decimal point", "a decimal comma", "the day first",
                                                      "the month first"};
    const Sighting& usual = fits[reading.convention];
    const std::string reason = set_[dates] ? "the options say" : fmt::format("{} on line {} is", cited(usual.text), usual.line);
    return fault(other, fmt::format("is not written with {}, as {}. Mend the cell, or give {}.",
                                    ways[2 * dates + reading.convention], reason,
                                    dates ? "--day-first or --month-first" : "--decimal point or --decimal comma"));
  }
  if (fits[both_unlike].count == 0 || settled(tally, reading.kind)) return {};
  if (dates) return fault(fits[both_unlike], "could have the day or the month first. Give --day-first or --month-first.");
  // A point is a decimal mark unless the file shows a decimal comma.
  if (tally.unclear_comma.count == 0 && !shown_[index_of(CellKind::number)][1]) return {};
  return fault(tally.unclear_comma.count > 0 ? tally.unclear_comma : fits[both_unlike],
               "could have a decimal mark or a thousands mark. Give --decimal comma or --decimal point.");
}

bool changes_values(const Tally& tally, Reading before, Reading after) {
  if (before.kind != after.kind) return true;
  return before != after && tally.count(after.kind) > tally.of(after.kind)[both_alike].count;
}

}  // namespace thalweg::tables
