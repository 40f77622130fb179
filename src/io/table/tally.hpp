#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/ranks.hpp>

#include "io/table/cell.hpp"

namespace thalweg::tables {

/// Cells of one sort: how many, and the first.
struct Sighting {
  std::size_t count = 0;
  std::size_t line = 0;
  std::string text;

  void add(std::string_view cell, std::size_t on_line, std::size_t times);
  void merge(const Sighting& other) { add(other.text, other.line, other.count); }
};

/// Under which of the two conventions of `Readings` a cell has a value.
enum Fit : std::size_t { first_only, second_only, both_alike, both_unlike };
using Fits = std::array<Sighting, 4>;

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

  /// What most columns never hold. It is kept apart, as a wide table has many tallies.
  struct Rare {
    Fits dates;
    std::array<Sighting, units.size()> with_unit;  ///< Entry 0 is not kept.
    Sighting unclear_comma;                        ///< Such as 1,234.
    ShortYears short_years;
  };

  Fits numbers;
  std::vector<Rare> rare_if_any;  ///< At most one.
  Sighting texts;
  std::vector<std::string> distinct_texts;  ///< Up to one more than `most_stray_texts`.
  std::size_t gaps = 0;

  void add(const Cell& cell, std::string_view text, std::size_t line, std::size_t times = 1);
  void merge(const Tally& other);
  std::size_t count(CellKind kind) const;
  const Rare& rare() const;
  const Fits& of(CellKind kind) const { return kind == CellKind::number ? numbers : rare().dates; }
};

/// Replaces each tally by its sum over the ranks.
void merge_over_ranks(std::vector<Tally>& tallies, const Ranks& ranks);

}  // namespace thalweg::tables
