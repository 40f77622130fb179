#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/io/table.hpp>

#include "io/table/cell.hpp"

namespace thalweg::tables {

/// Cells of one sort: how many, and the first.
struct Sighting {
  std::size_t count = 0;
  std::size_t line = 0;
  std::string text;

  void add(std::string_view cell, std::size_t on_line, std::size_t times);
};

/// Under which of the two conventions of `Readings` a cell has a value.
enum Fit : std::size_t { first_only, second_only, both_alike, both_unlike };

/// What the dates of a column that have years of two digits leave in doubt.
struct ShortYears {
  Sighting far_future;  ///< Read as 2041 to 2068.
  Sighting last_century;
  Sighting maybe_year_first;
  std::uint32_t first_numbers = 0;  ///< Of those that may have the year first, a bit for each value.
  std::uint32_t last_numbers = 0;
  bool dashes = false;

  void add(const ShortYear& date, std::string_view text, std::size_t line, std::size_t times);
  void merge(const ShortYears& other);
};

/// What the cells of a column look like. Tallies of threads and of ranks add up.
struct Tally {
  static constexpr std::size_t most_stray_texts = 20;

  std::array<std::array<Sighting, 4>, 2> values;  ///< By `CellKind`, then by `Fit`.
  std::array<Sighting, units.size()> with_unit;   ///< Entry 0 is not kept.
  Sighting unclear_comma;                         ///< Such as 1,234.
  ShortYears short_years;
  Sighting texts;
  std::vector<std::string> distinct_texts;  ///< Up to one more than `most_stray_texts`.
  std::size_t gaps = 0;

  void add(const Cell& cell, std::string_view text, std::size_t line, std::size_t times = 1);
  void merge(const Tally& other);
  std::size_t count(CellKind kind) const;
  const std::array<Sighting, 4>& of(CellKind kind) const { return values[static_cast<std::size_t>(kind)]; }
};

/// Replaces each tally by its sum over the ranks.
void merge_over_ranks(std::vector<Tally>& tallies, const Ranks& ranks);

/// How the cells of a column turn into values.
struct Reading {
  CellKind kind = CellKind::number;
  std::size_t convention = 0;

  bool operator==(const Reading&) const = default;
};

enum class Demand { none, text, numbers };

/// The conventions that the file shows beyond doubt, and those that the options set.
class Conventions {
 public:
  Conventions(const TableOptions& options, char separator);

  void learn_from(const Tally& tally);
  /// Whether the column could be read two ways, and nothing seen so far says which.
  bool leave_open(const Tally& tally, Demand demand) const;
  Reading reading_of(const Tally& tally, Demand demand) const;
  /// Why the column cannot be read, if it cannot. `place` has the file and the column.
  std::optional<Error> fault_of(const Tally& tally, Demand demand, const std::string& name,
                                const Place& place) const;
  /// A sentence on a reading that the cells alone would not suggest, or nothing.
  std::string note_on(const Tally& tally, Demand demand, const std::string& name) const;
  /// Without the texts of gaps.
  Spelling spelling() const;

 private:
  struct Flaw {
    Sighting cell;
    std::string rest;  ///< Of the sentence that starts with the cell.
  };

  std::optional<std::size_t> settled_by_file(const Tally& tally, CellKind kind) const;
  std::optional<std::size_t> settled(const Tally& tally, CellKind kind) const;
  std::optional<Flaw> flaw_in_years(const Tally& tally) const;
  std::optional<Flaw> flaw_in_convention(const Tally& tally, Reading reading) const;

  std::array<std::optional<std::size_t>, 2> set_;  ///< By `CellKind`.
  std::array<std::optional<std::size_t>, 2> in_training_;
  bool year_first_;
  std::array<std::array<bool, 2>, 2> shown_{};  ///< By `CellKind`, then by convention.
};

/// Whether values that were read one way would differ the other way.
bool changes_values(const Tally& tally, Reading before, Reading after);

}  // namespace thalweg::tables
