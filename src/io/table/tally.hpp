#pragma once
#include <array>
#include <cstddef>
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

/// What the cells of a column look like. Tallies of threads and of ranks add up.
struct Tally {
  static constexpr std::size_t most_stray_texts = 20;

  std::array<std::array<Sighting, 4>, 2> values;  ///< By `CellKind`, then by `Fit`.
  std::array<Sighting, units.size()> with_unit;   ///< Entry 0 is not kept.
  Sighting unclear_comma;                         ///< Such as 1,234.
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
  explicit Conventions(const TableOptions& options);

  void learn_from(const Tally& tally);
  /// Whether the column could be read two ways, and nothing seen so far says which.
  bool leave_open(const Tally& tally, Demand demand) const;
  Reading reading_of(const Tally& tally, Demand demand) const;
  /// Why the column cannot be read so, if it cannot. `place` has the file and the column.
  std::optional<Error> fault_of(const Tally& tally, Reading reading, const std::string& name, Place place) const;

 private:
  std::optional<std::size_t> settled(const Tally& tally, CellKind kind) const;

  std::array<std::optional<std::size_t>, 2> set_;  ///< By `CellKind`.
  std::array<std::array<bool, 2>, 2> shown_{};     ///< By `CellKind`, then by convention.
};

/// Whether values that were read one way would differ the other way.
bool changes_values(const Tally& tally, Reading before, Reading after);

}  // namespace thalweg::tables
