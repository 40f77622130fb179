#pragma once
#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include <thalweg/io/table.hpp>

#include "io/table/tally.hpp"

namespace thalweg::tables {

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

bool holds_percentages(const Tally& tally);

}  // namespace thalweg::tables
