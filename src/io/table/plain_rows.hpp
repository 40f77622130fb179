#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/table/lane.hpp"

namespace thalweg::tables {

/// Reads rows of the usual sort with vector instructions: none is empty, each has a cell for every column,
/// and quotes only enclose whole cells on one line. As all cells are found first, no number waits for the
/// one before it.
class PlainRows {
 public:
  /// The bytes of a short number, without its sign.
  static constexpr std::size_t longest_number = 16;

  /// The cells of one column.
  struct Cells {
    const char* text;
    const std::uint32_t* bounds;
    std::size_t stride;
    std::size_t rows;

    std::string_view raw(std::size_t row) const {
      return {text + bounds[row * stride] + 1, text + bounds[row * stride + 1]};
    }
    /// Unquoted and trimmed.
    std::string_view operator[](std::size_t row) const {
      const std::string_view cell = raw(row);
      const std::size_t quotes = *cell.data() == '"' ? 1 : 0;
      return trimmed({cell.data() + quotes, cell.size() - 2 * quotes});
    }
  };

  PlainRows(char separator, std::size_t width) : separator_(separator), width_(width) {}

  /// Takes whole lines, and returns how many rows they are; 0 unless all are plain.
  std::size_t cut(std::string_view lines);
  Cells cells(std::size_t column) const { return {text_.data(), &bounds_[column], stride_, rows_}; }
  /// Reads the short decimal numbers that have nothing to teach the lane. Returns the rows of the other
  /// cells.
  std::span<const std::uint32_t> read_numbers(const Cells& cells, const Lane& lane, double* values);
  /// How far a reader of any cell may look.
  const char* end() const { return text_.data() + text_.size(); }

 private:
  bool rows_are_full(std::size_t bounds, std::size_t line_ends);

  char separator_;
  std::size_t width_;
  std::size_t stride_ = 0;  ///< Bounds in a row; CRLF is two.
  std::size_t rows_ = 0;
  std::string text_;                   ///< With a margin on either side.
  std::vector<std::uint32_t> bounds_;  ///< Cell i lies between bounds i and i + 1.
  std::vector<std::uint32_t> rows_left_;
};

}  // namespace thalweg::tables
