#include "io/table/conventions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include <thalweg/io/unicode.hpp>

namespace thalweg::tables {
namespace {

std::size_t index_of(CellKind kind) { return static_cast<std::size_t>(kind); }

constexpr std::array<std::array<std::string_view, 2>, 2> ways = {
    {{"a decimal point", "a decimal comma"}, {"the day first", "the month first"}}};

std::array<std::optional<std::size_t>, 2> conventions_of(std::optional<char> mark,
                                                         std::optional<DateOrder> order) {
  std::array<std::optional<std::size_t>, 2> conventions;
  if (mark) conventions[index_of(CellKind::number)] = mark == ',';
  if (order && order != DateOrder::year_first)
    conventions[index_of(CellKind::date)] = order == DateOrder::month_first;
  return conventions;
}

CellKind kind_of(const Tally& tally, Demand demand) {
  if (demand == Demand::text) return CellKind::text;
  const std::size_t numbers = tally.count(CellKind::number);
  const std::size_t dates = tally.count(CellKind::date);
  const bool mostly_values = numbers + dates > tally.texts.count;
  const bool text =
      tally.texts.count > 0 && (!mostly_values || tally.distinct_texts.size() > Tally::most_stray_texts);
  if (text && demand != Demand::numbers) return CellKind::text;
  return dates > numbers ? CellKind::date : CellKind::number;
}

// The first cell that is not of the column's kind.
Sighting first_stray(const Tally& tally, CellKind kind) {
  Sighting stray = tally.texts;
  for (const Sighting& other : tally.of(kind == CellKind::date ? CellKind::number : CellKind::date))
    stray.merge(other);
  return stray;
}

// The first number with a unit that the others do not all share.
const Sighting* odd_unit(const Tally& tally) {
  const Sighting* rarest = nullptr;
  for (const Sighting& unit : tally.rare().with_unit) {
    const bool odd = unit.count > 0 && unit.count < tally.count(CellKind::number);
    if (odd && (!rarest || unit.count < rarest->count)) rarest = &unit;
  }
  return rarest;
}

std::string note_on_percentages(const Tally& tally, const std::string& name) {
  if (!holds_percentages(tally)) return {};
  return fmt::format("Column {} holds percentages, read as shares: 12% is 0.12, and 12 alone would be 1200%.",
                     cited(name));
}

}  // namespace

Conventions::Conventions(const TableOptions& options, char separator)
    : set_(conventions_of(options.decimal_mark, options.date_order)),
      in_training_(conventions_of(options.in_training.decimal_mark, options.in_training.date_order)),
      year_first_((options.date_order ? options.date_order : options.in_training.date_order) ==
                  DateOrder::year_first) {
  // Whoever writes decimal commas hardly separates cells with commas too.
  if (separator == ',' && options.in_training.decimal_mark == ',')
    in_training_[index_of(CellKind::number)].reset();
}

void Conventions::learn_from(const Tally& tally) {
  const CellKind kind = kind_of(tally, Demand::none);
  if (kind == CellKind::text) return;
  const auto& fits = tally.of(kind);
  if (fits[first_only].count + fits[second_only].count == 0) return;
  shown_[index_of(kind)][fits[second_only].count > fits[first_only].count] = true;
}

// The options come first, then the column's own cells, then the other columns.
std::optional<std::size_t> Conventions::settled_by_file(const Tally& tally, CellKind kind) const {
  if (set_[index_of(kind)]) return set_[index_of(kind)];
  const auto& fits = tally.of(kind);
  if (fits[first_only].count + fits[second_only].count > 0)
    return fits[second_only].count > fits[first_only].count;
  const auto [first, second] = shown_[index_of(kind)];
  if (first != second) return second;
  return {};
}

std::optional<std::size_t> Conventions::settled(const Tally& tally, CellKind kind) const {
  const std::optional<std::size_t> own = settled_by_file(tally, kind);
  const auto [first, second] = shown_[index_of(kind)];
  return own || (first && second) ? own : in_training_[index_of(kind)];
}

bool Conventions::leave_open(const Tally& tally, Demand demand) const {
  const CellKind kind = kind_of(tally, demand);
  return kind != CellKind::text && tally.of(kind)[both_unlike].count > 0 && !settled_by_file(tally, kind);
}

Reading Conventions::reading_of(const Tally& tally, Demand demand) const {
  const CellKind kind = kind_of(tally, demand);
  return {kind, kind == CellKind::text ? 0 : settled(tally, kind).value_or(0)};
}

std::optional<Conventions::Flaw> Conventions::flaw_in_years(const Tally& tally) const {
  const ShortYears& years = tally.rare().short_years;
  // 15/03/24 is so common that it is doubted only where the years would vary more than the days.
  const bool suspect = years.dashes || std::popcount(years.last_numbers) > std::popcount(years.first_numbers);
  const bool told = set_[index_of(CellKind::date)] || in_training_[index_of(CellKind::date)];
  if (suspect && !told && years.maybe_year_first.count == tally.count(CellKind::date)) {
    return Flaw{years.maybe_year_first,
                "could have the year first or last. Give --year-first, --day-first or --month-first."};
  }
  if (years.far_future.count == 0 || years.last_century.count == 0) return {};
  return Flaw{years.far_future,
              fmt::format("would be after 2040, and {} before 2000. Write the years with four digits.",
                          cited(years.last_century.text))};
}

std::optional<Conventions::Flaw> Conventions::flaw_in_convention(const Tally& tally, Reading reading) const {
  const std::size_t kind = index_of(reading.kind);
  const bool dates = reading.kind == CellKind::date;
  const auto& fits = tally.of(reading.kind);
  if (const Sighting& other = fits[1 - reading.convention]; other.count > 0) {
    const Sighting& usual = fits[reading.convention];
    const std::string reason =
        set_[kind] ? "the options say" : fmt::format("{} on line {} is", cited(usual.text), usual.line);
    return Flaw{other,
                fmt::format("is not written with {}, as {}. Mend the cell, or give {}.",
                            ways[kind][reading.convention], reason,
                            dates ? "--day-first or --month-first" : "--decimal point or --decimal comma")};
  }
  if (fits[both_unlike].count == 0 || settled(tally, reading.kind)) return {};
  if (dates)
    return Flaw{fits[both_unlike],
                "could have the day or the month first. Give --day-first or --month-first."};
  // A point is a decimal mark unless the file shows a decimal comma.
  if (tally.rare().unclear_comma.count == 0 && !shown_[kind][1]) return {};
  return Flaw{tally.rare().unclear_comma.count > 0 ? tally.rare().unclear_comma : fits[both_unlike],
              "could have a decimal mark or a thousands mark. Give --decimal comma or --decimal point."};
}

std::optional<Error> Conventions::fault_of(const Tally& tally, Demand demand, const std::string& name,
                                           const Place& place) const {
  const Reading reading = reading_of(tally, demand);
  if (reading.kind == CellKind::text) return {};
  const bool dates = reading.kind == CellKind::date;
  std::optional<Flaw> flaw;
  if (const Sighting stray = first_stray(tally, reading.kind); stray.count > 0 && stray.text == name) {
    flaw = {stray, "repeats the header, as where two files were joined. Remove this row."};
  } else if (stray.count > 0) {
    flaw = {stray, fmt::format(
                       "is not a {}. Mend the cell, or give --missing {} to read it as a gap.{}",
                       dates ? "date" : "finite number", cited(stray.text),
                       demand == Demand::numbers
                           ? ""
                           : " To fit the column as levels give --categorical, and to leave it out --drop.")};
  } else if (const Sighting* odd = odd_unit(tally)) {
    flaw = {*odd, "has a unit that other cells of the column lack. Write them all alike."};
  } else if (dates) {
    flaw = flaw_in_years(tally);
  }
  if (!flaw) flaw = flaw_in_convention(tally, reading);
  if (!flaw) return {};
  return Error(fmt::format("{} in column {} {}", cited(flaw->cell.text), cited(name), flaw->rest),
               {.file = place.file, .line = flaw->cell.line, .column = place.column});
}

std::string Conventions::note_on(const Tally& tally, Demand demand, const std::string& name) const {
  const Reading reading = reading_of(tally, demand);
  if (reading.kind == CellKind::text) {
    if (demand == Demand::text || tally.count(CellKind::number) <= tally.texts.count) return {};
    return fmt::format(
        "Column {} is mostly numbers, but is read as text: it has over {} different texts, such as {} on "
        "line {}.",
        cited(name), Tally::most_stray_texts, cited(tally.texts.text), tally.texts.line);
  }
  // A decimal point is what anyone would take 1.234 to have.
  const bool obvious = reading == Reading{} && tally.rare().unclear_comma.count == 0;
  if (obvious || !leave_open(tally, demand) || !settled(tally, reading.kind))
    return note_on_percentages(tally, name);
  return fmt::format("{} in column {} is read with {}, as in training.",
                     cited(tally.of(reading.kind)[both_unlike].text), cited(name),
                     ways[index_of(reading.kind)][reading.convention]);
}

Spelling Conventions::spelling() const {
  Spelling spelling;
  if (const auto mark = settled({}, CellKind::number)) spelling.decimal_mark = *mark == 0 ? '.' : ',';
  if (const auto order = settled({}, CellKind::date))
    spelling.date_order = *order == 0 ? DateOrder::day_first : DateOrder::month_first;
  if (year_first_) spelling.date_order = DateOrder::year_first;
  return spelling;
}

bool holds_percentages(const Tally& tally) {
  return tally.rare().with_unit[std::ranges::find(units, "%") - units.begin()].count > 0;
}

bool changes_values(const Tally& tally, Reading before, Reading after) {
  if (before.kind != after.kind) return true;
  return before != after && tally.count(after.kind) > tally.of(after.kind)[both_alike].count;
}

}  // namespace thalweg::tables
