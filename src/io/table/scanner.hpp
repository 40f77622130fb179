#pragma once
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "io/table/lane.hpp"
#include "io/table/levels.hpp"
#include "io/table/plain_rows.hpp"
#include "io/table/scan.hpp"

namespace thalweg::tables {

/// The texts that one thread finds in a column.
struct Texts {
  struct Use {
    std::size_t count = 0;
    std::size_t line = 0;
  };

  Levels levels;
  std::vector<Use> uses;  ///< Of each level.
};

/// Reads a run of chunks into consecutive rows. It numbers levels in its own order.
class Scanner {
 public:
  Scanner(const ScanRequest& request, Table& table, std::size_t first_row);

  void read(std::span<const Chunk> chunks);

  Range rows() const { return rows_; }
  std::vector<Tally>& tallies() { return tallies_; }
  /// Only for a column that is read as text.
  Texts& texts(std::size_t column) { return texts_[column]; }

 private:
  bool read_plain_rows(PlainRows& plain, std::string_view lines, Splitter& splitter);
  void read_plain_column(PlainRows& plain, const PlainRows::Cells& cells, Lane& lane);
  bool pass_empty_row(Splitter& splitter);
  void read_row(Splitter& splitter);
  void end_row(std::size_t cells);
  std::string_view next_cell(Splitter& splitter, std::size_t position) const;

  double level_of(std::string_view text, Texts& texts, const Lane& lane, std::size_t row);
  void examine(std::string_view text, Lane& lane, std::size_t row);
  void learn_mark(Lane& lane);
  void count_plain_numbers(Lane& lane);
  void complete_tally(Lane& lane, Demand demand);

  void check_encoding(std::string_view text, const Lane& lane, std::size_t row) const;
  [[noreturn]] void refuse_width(std::size_t cells) const;

  const ScanRequest& request_;
  std::vector<Tally> tallies_;
  std::vector<Texts> texts_;  ///< Up to the last column of text.
  std::vector<Lane> lanes_;
  std::size_t* lines_;
  Range rows_;
};

}  // namespace thalweg::tables
